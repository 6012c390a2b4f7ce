"""The risk map."""

from dataclasses import replace

from spatialcrime.analyses.spots import wording
from spatialcrime.analyses.spots.classes import Spots, spots_task
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR, Bar
from spatialcrime.runner import Work
from spatialcrime.views import layers, methods, sentences, tables, ties, tiles
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table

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
            marks = wording.spot_overlays(spots, classes := spots.flagged(), dated=True)
            headline += f" {wording.overlay_sentence(classes)}"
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
