"""The risk map."""

from dataclasses import replace

from spatialcrime.analyses.spots.classes import find_spots
from spatialcrime.analyses.spots.views import spot_map
from spatialcrime.analyses.spots.wording import spot_overlays
from spatialcrime.engine.fit import FAST
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.question.question import Question
from spatialcrime.results.result import USUAL_BAR, Bar, Result
from spatialcrime.runner import Runner
from spatialcrime.text import period
from spatialcrime.views import estimates, layers, sentences, tables, ties, tiles
from spatialcrime.views.maps import paint_state
from spatialcrime.views.view import Content, Table

SPOTS, WELL = "spots", "well"


def risk(
    run: Runner,
    question: Question,
    layer: str = "risk",
    overlay: str = WELL,
    with_ties: bool = False,
    ratio: float = USUAL_BAR.ratio,
    certainty: float = USUAL_BAR.certainty,
    area_id: str | None = None,
) -> Content:
    answer, is_border = run.fit(question), question.neighbors == "border"
    baseline = answer if is_border else run.using(FAST).fit(replace(question, neighbors="border"))
    result, bar, area = answer.result, Bar(ratio, certainty), run.city.row_of(area_id)
    areas, baseline_areas = answer.flagged(bar), baseline.flagged(bar)

    marks = layers.well_overlays(result, areas) if overlay == WELL else {}
    if overlay == SPOTS:
        marks = spot_overlays(run.need(find_spots(question)).flagged())
    lines = ties.NO_LINES
    if with_ties or area is not None:
        lines = ties.lines(result, ties.of_city(run.city, result.neighbors.segment), area)

    changed = tables.changed_areas(areas, baseline_areas)
    figures, model = tiles.overview(areas), estimates.model_figures(result)
    if not is_border:
        figures = tiles.against_border(result, baseline.result, answer.gain_over(baseline), changed)
    content = Content(
        headline=sentences.headline(result, areas),
        provenance=sentences.provenance(result),
        source=sentences.full_provenance(result),
        warnings=sentences.warnings(result),
        findings=[] if area is None else [f"{areas['label'][area]}: {tiles.area_sentence(result, areas, area, bar)}"],
        tiles=figures,
        maps=lambda: {
            "": paint_state(layers.build_layer(layer, result, areas, baseline_areas, bar), marks, lines, area)
        },
        tables={
            "highest": Table("Highest-risk areas", tables.top_areas(areas), {"Relative risk": 1}),
            "areas": Table("All areas", tables.ranked_areas(areas), printed=False, by_area=True),
            "changed": Table("Changed by the neighbors", changed, printed=False),
            "model": Table("Model figures", model, dict.fromkeys(model, 3), printed=False),
        },
        footnotes=sentences.footnotes(result, areas, bar),
        methods=_method(result, bar),
    )
    return _about_spots(content, result, spot_map(run.using(FAST), question)) if overlay == SPOTS else content


def _about_spots(colors: Content, result: Result, spots: Content) -> Content:
    """The words describe what is marked. Only the colors are the risk model's."""
    return replace(
        spots,
        source=f"{spots.source} · colors: {colors.source}",
        warnings=list(dict.fromkeys([*spots.warnings, *colors.warnings])),
        findings=colors.findings,
        maps=colors.maps,
        tables={**colors.tables, "highest": spots.tables["watch"]},
        footnotes=[f"The colors are for {period(result.spans)}.", *spots.footnotes],
        methods=[*spots.methods, colors.methods[0]],
    )


def _method(result: Result, bar: Bar) -> list[str]:
    model, noun, benchmark = MODELS[result.question.model], result.exposure_noun, sentences.benchmark(result)
    nearby = f" from its own count and those nearby ({sentences.neighbor_words(result.neighbors)})"
    borrowing = nearby if model.uses_neighbors else ""
    expected = f"what its {noun} would have at {benchmark}" if noun else benchmark
    return [
        f"Counts in small areas swing by chance, so the {model.name} model estimates each area’s underlying "
        f"level{borrowing}. That is its fitted count. Its relative risk is that, divided by "
        f"{expected}.",
        f"An area is well above {benchmark} when it is over {bar.certainty:.0%} likely to have more than "
        f"{bar.ratio:g} times that, and well below when it is as likely to fall short by the same factor. Its own "
        "count must be that far out too, and beyond chance, alone or with the areas that it borders. A likely range "
        "is a 95% interval.",
    ]
