"""Views with and without commuting ties, and across cutoffs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from spatialcrime.analyses.commuting import wording
from spatialcrime.analyses.commuting.sweep import ABOUT_BANDS, HEADINGS, plan_sweep, sweep_cutoffs
from spatialcrime.analyses.commuting.verdict import plan_verdict, reach_verdict
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, Neighbors
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.runner import Runner
from spatialcrime.views import charts, layers, sentences, tables, ties, tiles
from spatialcrime.views.maps import paint_state
from spatialcrime.views.sentences import ABOUT_SCORE
from spatialcrime.views.view import Content, Maps, Table

ABOUT_COMMUTING = "Commuting ties make neighbors of areas that exchange workers, even if they do not touch."


def commuting(run: Runner, question: Question) -> Content:
    maps, said = with_and_without_ties(run, question), the_verdict(run, question)
    tables = {**said.tables, **maps.tables}
    return replace(maps, headline=said.headline, findings=said.findings, tables=tables, methods=said.methods)


def the_verdict(run: Runner, question: Question) -> Content:
    """The part that needs no map."""
    verdict, border = reach_verdict(run, question), run.fit(plan_verdict(run.city, question).border).result
    test = pd.DataFrame(wording.figures(verdict), columns=["Figure", "Value", "Reading"])
    reasons = f"{sentences.crime_name(border)} and commuting. {' '.join(wording.reasons(verdict))}"
    return Content(
        headline=wording.headline(border, verdict),
        provenance=sentences.scope(border),
        source=sentences.full_provenance(border, of_one_model=False),
        warnings=sentences.data_warnings(border),
        findings=[wording.summary(verdict)],
        tables={"test": Table("The test", test, printed=False)},
        methods=[ABOUT_COMMUTING, ABOUT_SCORE, reasons],
    )


def with_and_without_ties(run: Runner, question: Question) -> Content:
    """The part that needs no verdict, and so is ready first."""
    plan = plan_sweep(run.city, question, [cutoff := _cutoff(question)])
    border, answer = run.fit(plan.border), run.fit(plan.by_cutoff[cutoff])
    result, areas, border_areas = answer.result, answer.flagged(), border.flagged()
    changed = tables.changed_areas(areas, border_areas)

    def maps() -> Maps:
        before, after = (
            layers.build_layer("fitted", border.result, own, border_areas, USUAL_BAR) for own in (border_areas, areas)
        )
        lines = ties.lines(result, ties.of_city(run.city, result.neighbors.segment), None)
        return {
            "Shared borders only": paint_state(before),
            f"With ties of more than {cutoff:,} commuters": paint_state(after, ties=lines),
            "The difference": paint_state(layers.difference_layer(areas, border_areas)),
        }

    return Content(
        headline="",
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=[*plan.warnings, *sentences.warnings(result)],
        tiles=tiles.against_border(result, border.result, answer.gain_over(border), changed),
        maps=maps,
        tables={"changed": Table("Changed by the neighbors", changed, printed=False, by_area=True)},
        footnotes=sentences.footnotes(result, areas),
    )


def across_cutoffs(run: Runner, question: Question, stops: Sequence[int]) -> Content:
    sweep = sweep_cutoffs(run, plan_sweep(run.city, question, stops))
    border, table = sweep.border.result, sweep.table.rename(columns=HEADINGS)
    return Content(
        headline=f"{sentences.crime_name(border)}. {sweep.score_sentence()}",
        provenance=sentences.scope(border),
        source=sentences.full_provenance(border),
        warnings=[*sweep.plan.warnings, *sentences.data_warnings(border), *sweep.failures],
        charts=lambda: [
            charts.score_curve(sweep.table, measure, border.criteria[measure], _cutoff(question))
            for measure in ("elpd", "dic")
        ],
        captions=[ABOUT_BANDS],
        tables={
            "cutoffs": Table("All cutoffs", table, dict.fromkeys(table, 1), printed=False),
            "steady": Table("Areas that stay high", sweep.stability, printed=False, by_area=True),
        },
        footnotes=[sweep.stability_sentence()],
        methods=[ABOUT_COMMUTING, ABOUT_SCORE],
    )


def _cutoff(question: Question) -> int:
    cutoff = Neighbors.parse(question.neighbors).cutoff
    return DEFAULT_CUTOFF if cutoff is None else cutoff
