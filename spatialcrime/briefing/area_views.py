"""Views of one fit: the risk map, its factors, and the incidents behind it."""

from collections.abc import Sequence
from dataclasses import replace

from spatialcrime.analyses.factors import plan_factors
from spatialcrime.analyses.question import Question
from spatialcrime.briefing import methods
from spatialcrime.briefing.view import Content, Table
from spatialcrime.briefing.work import Work
from spatialcrime.errors import InputError
from spatialcrime.present import estimates, factor_report, layers, sentences, spots_report, tables, ties, tiles
from spatialcrime.present.answer import answered
from spatialcrime.present.heat import heat_state, place_layers
from spatialcrime.present.maps import paint_state
from spatialcrime.present.result import USUAL_BAR, Bar, Result
from spatialcrime.present.spots import Spots
from spatialcrime.present.trends import spots_task

SPOTS, WELL = "spots", "well"


def risk(
    work: Work,
    question: Question,
    layer: str = "risk",
    overlay: str = WELL,
    with_ties: bool = False,
    ratio: float = USUAL_BAR.ratio,
    certainty: float = USUAL_BAR.certainty,
    area_id: str | None = None,
) -> Content:
    answer, baseline = work.need(question), work.need(replace(question, neighbors="border"))
    result, bar, area = answer.result, Bar(ratio, certainty), work.area(area_id)
    areas, baseline_areas = answer.flagged(bar), baseline.flagged(bar)

    headline = sentences.headline(result, areas)
    marks = layers.well_overlays(result, areas) if overlay == WELL else {}
    if overlay == SPOTS:
        headline, task = sentences.headline(result, areas, brief=True), spots_task(question)
        if isinstance(spots := work.gather([task]).get(task), Spots):
            marks = spots_report.spot_overlays(spots, classes := spots.flagged(), dated=True)
            headline += f" {spots_report.overlay_sentence(classes)}"
    lines = ties.NO_LINES
    if with_ties or area is not None:
        lines = ties.lines(result, ties.of_city(work.city, result.neighbors.segment), area)

    changed = tables.changed_areas(areas, baseline_areas)
    figures = tiles.overview(areas)
    if question.neighbors != "border":
        figures = tiles.against_border(result, baseline.result, answer.gain_over(baseline), changed)
    return Content(
        headline=headline,
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.warnings(result),
        findings=[] if area is None else [f"{areas['label'][area]}: {tiles.area_sentence(result, areas, area, bar)}"],
        tiles=figures,
        maps={"": paint_state(layers.build_layer(layer, result, areas, baseline_areas, bar), marks, lines, area)},
        tables=[
            Table("Highest-risk areas", tables.top_areas(areas), {"Relative risk": 1}),
            Table("All areas", tables.ranked_areas(areas), printed=False, by_area=True),
            Table("Changed by the neighbors", changed, printed=False),
        ],
        footnotes=sentences.footnotes(result, areas, bar),
        methods=[*methods.of_risk(result, bar), *[methods.SPOTS] * (overlay == SPOTS)],
    )


def factors(work: Work, question: Question, with_local: bool = False) -> Content:
    answer = work.need(question)
    result, (svc, by_bound) = answer.result, _varying(work, question) if with_local else (None, {})
    return Content(
        headline=factor_report.headline(result, answer.factors, svc, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.warnings(result),
        findings=factor_report.meanings(answer.factors, svc, by_bound),
        charts=[answer.forest_plot] if result.measures else [],
        tables=[
            Table("Rate ratios", estimates.side_by_side({estimates.WITH_INTERVAL: answer.ratios})),
            Table("Spillover effects", estimates.spillovers(result)),
            Table("Coefficients", answer.ratios, printed=False),
        ],
        footnotes=[sentences.about_ratios(result), *sentences.fit_footnotes(result)],
        methods=[methods.FACTORS],
    )


def local(work: Work, question: Question, factor: str, model: str) -> Content:
    """`model` is "svc" or "gwpr"."""
    result, (svc, by_bound) = work.need(getattr(plan_factors(question), model)).result, _varying(work, question)
    if factor not in result.measures:
        raise InputError(f'"{factor}" is no longer among the factors. Pin the view again from its page.')
    ratios, clarity = map(paint_state, layers.local_layers(result, factor))
    return Content(
        headline=factor_report.local_finding(result, svc, factor, by_bound),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.data_warnings(result),
        maps={f"{result.measures[factor].label}: rate ratio by area": ratios, "Where the link is clear": clarity},
        tables=[
            Table("Local summary", factor_report.local_summary(result), printed=False),
            Table("Local coefficients", factor_report.local_areas(result), printed=False, by_area=True),
        ],
        footnotes=result.notes,
        methods=[methods.FACTORS, methods.LOCAL],
    )


def _varying(work: Work, question: Question) -> tuple[Result | None, factor_report.ByBound]:
    """The varying-coefficients model under the question's prior and under the others, as far as fitted."""
    plan = plan_factors(question)
    wanted = [plan.svc, *plan.by_bound.values()]
    results = {asked: answer.result for asked, answer in answered(work.gather(wanted), wanted).items()}
    return results.get(plan.svc), {bound: results[asked] for bound, asked in plan.by_bound.items() if asked in results}


def heat(work: Work, question: Question, places: Sequence[str] = ()) -> Content:
    answer = work.need(question)
    state, note = heat_state(answer.study, tuple(key for key in places if key in place_layers(work.city)))
    return Content(
        headline=f"{sentences.crime_name(answer.result)}: where the incidents are densest.",
        provenance=sentences.scope(answer.result),
        source=sentences.full_provenance(answer.result, of_one_model=False),
        # Its own note has all the sensitive records that it lacks.
        warnings=sentences.data_warnings(replace(answer.result, left_out=0)),
        maps={"": state},
        footnotes=[note],
        methods=[methods.HEAT],
    )
