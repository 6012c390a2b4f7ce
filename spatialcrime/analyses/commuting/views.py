"""Views with and without commuting ties, and across cutoffs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from spatialcrime.analyses.commuting import wording
from spatialcrime.analyses.commuting.sweep import ABOUT_BANDS, HEADINGS, SweepPlan, SweepReport, can_sweep, plan_sweep
from spatialcrime.analyses.commuting.verdict import VERDICT_MODEL, Verdict, judge, plan_verdict, retained_by_placebo
from spatialcrime.city.city import City
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, Neighbors
from spatialcrime.engine.fit import Progress
from spatialcrime.question.defaults import with_model
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.runner import Task, Work, required_fits
from spatialcrime.views import charts, layers, methods, sentences, tables, ties, tiles
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table


def commuting(work: Work, question: Question) -> Content:
    maps, verdict = with_and_without_ties(work, question), reach_verdict(work, question)
    test = pd.DataFrame(wording.figures(verdict), columns=["Figure", "Value", "Reading"])
    border = work.need(plan_ties(work.city, question).border).result
    reasons = f"{sentences.crime_name(border)} and commuting. {' '.join(wording.reasons(verdict))}"
    return replace(
        maps,
        headline=wording.headline(border, verdict),
        findings=[wording.summary(verdict)],
        tables=[Table("The test", test, printed=False), *maps.tables],
        methods=[methods.COMMUTING, methods.SCORE, reasons],
    )


def with_and_without_ties(work: Work, question: Question) -> Content:
    """The part that needs no verdict, and so is ready first."""
    plan = plan_ties(work.city, question)
    ((cutoff, tied),) = plan.by_cutoff.items()
    border, answer = work.need(plan.border), work.need(tied)
    result, areas, border_areas = answer.result, answer.flagged(), border.flagged()
    before, after = (
        layers.build_layer("fitted", border.result, fitted, border_areas, USUAL_BAR) for fitted in (border_areas, areas)
    )
    lines = ties.lines(result, ties.of_city(work.city, result.neighbors.segment), None)
    changed = tables.changed_areas(areas, border_areas)
    fallback = ["The chosen model cannot be compared across cutoffs, so the usual one is shown."]
    return Content(
        headline="",
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=[*fallback * (tied.model != question.model), *sentences.warnings(result)],
        tiles=tiles.against_border(result, border.result, answer.gain_over(border), changed),
        maps={
            "Shared borders only": paint_state(before),
            f"With ties of more than {cutoff:,} commuters": paint_state(after, ties=lines),
            "The difference": paint_state(layers.difference_layer(areas, border_areas)),
        },
        tables=[Table("Changed by the neighbors", changed, printed=False, by_area=True)],
        footnotes=sentences.footnotes(result, areas),
    )


def plan_ties(city: City, question: Question, stops: Sequence[int] = ()) -> SweepPlan:
    """At the stops or else the question's own cutoff, and under Leroux if its model cannot be swept."""
    if not can_sweep(question.model):
        question = replace(with_model(question, VERDICT_MODEL, Neighbors()), neighbors=question.neighbors)
    return plan_sweep(city, question, stops or [_cutoff(question)])


def reach_verdict(work: Work, question: Question) -> Verdict:
    test = plan_verdict(work.city, question)
    fits = {asked: work.need(asked).fit for asked in test.needed}
    retained = work.need(Task("Placebo ties", _retained, Question(question.city)))
    placebos = work.gather(test.placebos) if judge(test, fits, retained).awaits_placebos else work.known
    return judge(test, fits | required_fits(placebos, test.placebos), retained)


def cutoffs(work: Work, question: Question, stops: Sequence[int]) -> Content:
    plan = plan_ties(work.city, question, stops)
    border = work.need(plan.border)
    sweep = SweepReport(plan, work.gather(plan.by_cutoff.values()) | {plan.border: border})
    table = sweep.table.rename(columns=HEADINGS)
    return Content(
        headline=f"{sentences.crime_name(border.result)}. {sweep.score_sentence()}",
        provenance=sentences.scope(border.result),
        source=sentences.full_provenance(border.result),
        warnings=[*sentences.data_warnings(border.result), *sweep.failures],
        charts=[
            charts.score_curve(sweep.table, measure, border.result.criteria[measure], _cutoff(question))
            for measure in ("elpd", "dic")
        ],
        tables=[
            Table("All cutoffs", table, dict.fromkeys(table, 1), printed=False),
            Table("Areas that stay high", sweep.stability, printed=False, by_area=True),
        ],
        footnotes=[ABOUT_BANDS, sweep.stability_sentence()],
        methods=[methods.COMMUTING, methods.SCORE],
    )


def _cutoff(question: Question) -> int:
    cutoff = Neighbors.parse(question.neighbors).cutoff
    return DEFAULT_CUTOFF if cutoff is None else cutoff


def _retained(city: City, question: Question, engine: str, progress: Progress | None) -> float:
    return retained_by_placebo(city)
