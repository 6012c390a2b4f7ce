"""Views that compare fits: with and without commuting ties, across cutoffs, and across models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from spatialcrime.analyses import commuting as analysis
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.ranking import plan_comparison
from spatialcrime.analyses.settling import with_model
from spatialcrime.briefing import methods
from spatialcrime.briefing.view import Content, Table
from spatialcrime.briefing.work import Work
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Progress
from spatialcrime.neighbors.rules import DEFAULT_CUTOFF, Neighbors
from spatialcrime.present import charts, comparison_report, layers, sentences, tables, ties, tiles, verdict_report
from spatialcrime.present.answer import Task, required_fits
from spatialcrime.present.comparison_report import ComparisonReport
from spatialcrime.present.maps import paint_state
from spatialcrime.present.result import USUAL_BAR
from spatialcrime.present.sweep_report import ABOUT_BANDS, HEADINGS, SweepReport


def commuting(work: Work, question: Question) -> Content:
    maps, verdict = with_and_without_ties(work, question), reach_verdict(work, question)
    test = pd.DataFrame(verdict_report.figures(verdict), columns=["Figure", "Value", "Reading"])
    border = work.need(plan_ties(work.city, question).border).result
    reasons = f"{sentences.crime_name(border)} and commuting. {' '.join(verdict_report.reasons(verdict))}"
    return replace(
        maps,
        headline=verdict_report.headline(border, verdict),
        findings=[verdict_report.summary(verdict)],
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


def plan_ties(city: City, question: Question, stops: Sequence[int] = ()) -> analysis.SweepPlan:
    """At the stops or else the question's own cutoff, and under Leroux if its model cannot be swept."""
    if not analysis.can_sweep(question.model):
        question = replace(with_model(question, analysis.VERDICT_MODEL, Neighbors()), neighbors=question.neighbors)
    return analysis.plan_sweep(city, question, stops or [_cutoff(question)])


def reach_verdict(work: Work, question: Question) -> analysis.Verdict:
    test = analysis.plan_verdict(work.city, question)
    fits = {asked: work.need(asked).fit for asked in test.needed}
    retained = work.need(Task("Placebo ties", _retained, Question(question.city)))
    placebos = work.gather(test.placebos) if analysis.judge(test, fits, retained).awaits_placebos else work.known
    return analysis.judge(test, fits | required_fits(placebos, test.placebos), retained)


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


def models(work: Work, question: Question) -> Content:
    plan = plan_comparison(work.city, question)
    baseline = work.need(plan.baseline)
    report = ComparisonReport(plan, work.gather(plan.questions) | {plan.baseline: baseline})
    return Content(
        headline=report.headline(),
        provenance=sentences.scope(baseline.result),
        source=sentences.full_provenance(baseline.result, of_one_model=False),
        warnings=sentences.data_warnings(baseline.result),
        findings=[comparison_report.ABOUT_TIES, report.clustering()],
        charts=[charts.standings(report.leaders())],
        tables=[
            Table(name, report.shown(ranked), comparison_report.DECIMALS, printed=False)
            for name, ranked in (("Every model", True), ("Linear models", False))
        ],
        footnotes=report.failures,
        methods=[methods.SCORE],
    )


def side_by_side(work: Work, question: Question, chosen: Sequence[Mapping[str, Sequence[str]]]) -> Content:
    """`chosen` has the parameters of each map's question."""
    questions = [Question.from_parameters(parameters) for parameters in chosen]
    answers = [work.need(asked) for asked in questions]
    first, anchor = answers[0].result, answers[0].flagged()
    return Content(
        headline=f"{sentences.crime_name(first)}: what each model estimates, on one color scale.",
        provenance=sentences.scope(first),
        source=sentences.full_provenance(first, of_one_model=False),
        warnings=sentences.data_warnings(first),
        maps={
            f"{number + 1}. {comparison_report.label(asked)}": paint_state(
                layers.build_layer("fitted", answer.result, answer.flagged(), anchor, USUAL_BAR)
            )
            for number, (asked, answer) in enumerate(zip(questions, answers, strict=True))
        },
    )


def _cutoff(question: Question) -> int:
    cutoff = Neighbors.parse(question.neighbors).cutoff
    return DEFAULT_CUTOFF if cutoff is None else cutoff


def _retained(city: City, question: Question, engine: str, progress: Progress | None) -> float:
    return analysis.retained_by_placebo(city)
