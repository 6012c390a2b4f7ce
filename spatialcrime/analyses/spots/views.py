"""The map of hot and cold spots, and the two maps and the trend behind it."""

from spatialcrime.analyses.spots import charts, wording
from spatialcrime.analyses.spots.classes import CITY, find_spots
from spatialcrime.analyses.spots.wording import ABOUT_SPOTS
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.views import sentences
from spatialcrime.views.maps import paint_state
from spatialcrime.views.sentences import panel_provenance, panel_source
from spatialcrime.views.tables import TOP_AREAS
from spatialcrime.views.view import Content, Table


def spot_map(run: Runner, question: Question, against: str = CITY, area_id: str | None = None) -> Content:
    found, area = run.need(find_spots(question, run.engine)), run.city.row_of(area_id)
    areas = found.flagged(against)
    picked = [] if area is None else [areas.loc[area]]
    top = wording.top_spots(found, areas)
    return Content(
        headline=wording.headline(found, areas, against),
        provenance=panel_provenance(found),
        source=panel_source(found),
        warnings=wording.warnings(found),
        findings=[f"{row['label']}: {wording.of_area(found, row, against)[1]}" for row in picked],
        tiles=wording.figures(found, areas),
        maps=lambda: {
            "": paint_state(wording.class_layer(found, areas), wording.spot_overlays(found, areas), selected=area)
        },
        tables={
            "watch": Table(f"Top {TOP_AREAS} areas to watch", top, {"Relative risk": 1}),
            "areas": Table("Spots by area", wording.ranked(found, areas), printed=False, by_area=True),
        },
        footnotes=[*wording.unwatched(areas), *wording.footnotes(found)],
        methods=[ABOUT_SPOTS],
    )


def trend(run: Runner, question: Question, against: str = CITY, period: str | None = None) -> Content:
    found = run.need(find_spots(question, run.engine))
    areas, period = found.flagged(against), period if period in found.periods.labels else None
    rates, unit = wording.group_rates(found, areas)
    return Content(
        headline=f"{sentences.crime_name(found)}. {wording.city_trend(found)}",
        provenance=panel_provenance(found),
        source=panel_source(found),
        warnings=wording.warnings(found),
        maps=lambda: {
            f"Relative risk, {period or 'all periods'}": paint_state(*wording.risk_map(found, areas, period)),
            "Growth": paint_state(*wording.growth_map(found, areas, against)),
        },
        charts=lambda: [charts.group_trends(found, rates, unit)],
        tables={"rates": Table(unit, rates.reset_index(names="Period"), printed=False)},
        footnotes=wording.footnotes(found),
        methods=[ABOUT_SPOTS],
    )
