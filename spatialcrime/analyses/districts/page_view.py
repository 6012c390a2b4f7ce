"""A district's page: what changed lately, where and when, for the wall."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialcrime.analyses.districts import compstat_view
from spatialcrime.analyses.districts.close_up import LATEST_DAYS, CloseUp, look_closely
from spatialcrime.analyses.districts.compstat import CompStat, count_compstat
from spatialcrime.analyses.initiatives import saved
from spatialcrime.analyses.outlook import view as outlook
from spatialcrime.analyses.recent.counting import FOUR_WEEKS, LAST_YEAR, YEAR_TO_DATE
from spatialcrime.analyses.recent.view import behind
from spatialcrime.analyses.when import view as when
from spatialcrime.analyses.when.counting import Timing, count_times
from spatialcrime.city.city import City
from spatialcrime.errors import FitError
from spatialcrime.question.places import Place, layer_for, name_place
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, day, period, plural
from spatialcrime.views import finding, sentences
from spatialcrime.views.layers import count_layer
from spatialcrime.views.maps import land_of, paint_state, zone
from spatialcrime.views.tables import count_column
from spatialcrime.views.tiles import Tile
from spatialcrime.views.view import Content, Table

TOP_AREAS, WATCHED, MOST_DOTS = 6, 3, 5000
WATCH = "#00a3a3"
# Pale, so that streets and dots show on them.
SHADES = ["#fffef7", "#fff6d6", "#fde8b0", "#fbd08f", "#f6b27a"]
# They differ in shape too, for paper without color.
MARKS = (("#c1121f", "o"), ("#0b5cad", "s"), ("#1b1b1b", "D"), ("#0a7d4f", "^"), ("#7b3fa0", "v"))


def sheet_of(run: Runner, question: Question, layer: str | None) -> CompStat:
    return run.need(count_compstat(question, layer_for(run.city, Place(), layer)))


def tiles(sheet: CompStat, against: str, place: str) -> list[Tile]:
    then = "a year earlier" if against == LAST_YEAR else "before"
    return [
        (window, now, f"{earlier} {then}" + (f" ({change})" if change.strip("*") else change))
        for window, (now, earlier, change) in compstat_view.totals_in(sheet, against, place).items()
    ]


def headline(sheet: CompStat, against: str, place: Place, row: str) -> str:
    """`row` is the place's name on the sheet."""
    totals, crime = compstat_view.totals_in(sheet, against, row), sentences.crime_words(sheet.chosen.selection)
    window = next(
        (window for window in (FOUR_WEEKS, YEAR_TO_DATE, *totals) if totals.get(window, [DASH])[0] != DASH), ""
    )
    where = "" if place.row is None else f" in {place.name}"
    if not window:
        return f"{crime} is sensitive, so it has no counts{where} for these dates."
    (now, earlier, _), then = totals[window], against if against == LAST_YEAR else f"in {against}"
    dates = sentences.window_words(window, sheet.chosen.today)
    return f"{crime}{where}: {now} in the {dates[0].lower()}{dates[1:]}, against {earlier} {then}."


def top_areas(near: CloseUp) -> pd.DataFrame:
    areas = near.areas[near.areas["is_inside"] & (near.areas["estimate"] > 0)]
    top = areas.sort_values(["estimate", "latest_lower"], ascending=False, kind="stable").head(TOP_AREAS)
    counts = {"Total": count_column(top, "observed"), f"{LATEST_DAYS} days": count_column(top, "latest")}
    return pd.DataFrame({"No.": range(1, len(top) + 1), "Area": top["label"], **counts}, top.index)


def close_map(city: City, near: CloseUp, place: Place, selected: int | None) -> dict[str, Any]:
    areas = near.areas.assign(observed_estimate=near.areas["estimate"], masked=near.areas["observed"].isna())
    layer = count_layer(
        f"Incidents, {period(near.spans)}" + (f". Dots: the last {LATEST_DAYS} days." if near.dots else ""),
        areas,
        areas[areas["is_inside"]],
        SHADES,
    )
    top, count = top_areas(near), sum(map(len, near.dots.values()))
    centers = shapely.get_coordinates(
        [land_of(city, shape).point_on_surface() for shape in city.areas.geometry[top.index]]
    )
    dots = [
        {
            "label": f"{kind} ({len(points):,})",
            "color": color,
            "symbol": symbol,
            "size": float(np.clip(12 / count**0.4, 0.7, 2).round(1)),
            "points": points[:, ::-1].round(5).tolist(),
        }
        for (kind, points), (color, symbol) in zip(near.dots.items(), MARKS, strict=False)
    ]
    badges = [{"text": str(rank), "at": at[::-1].round(5).tolist()} for rank, at in enumerate(centers, 1)]
    state = paint_state(layer, selected=selected) | {"places": dots if count <= MOST_DOTS else [], "badges": badges}
    return finding.on_district(city, state, place.layer, place.name) if place.layer else state


def _dot_notes(near: CloseUp) -> list[str]:
    if (count := sum(map(len, near.dots.values()))) > MOST_DOTS:
        return [f"The {count:,} incidents of the last {LATEST_DAYS} days are too many to draw as dots."]
    lack = (
        f"The dots leave out {plural(near.undrawn, 'incident')}: sensitive ones, and any without a point in the city."
    )
    return [lack] if near.undrawn else []


def _ahead(run: Runner, question: Question, place: Place, layer: str | None) -> list[tuple[str, dict[str, Any]]]:
    """The outlook's sentence and its zone on the map, unless there is too little to make one from."""
    try:
        totals, listed = outlook.work(run, question, place, layer, outlook.HORIZON, WATCHED, None)
    except FitError:
        return []
    names = "; ".join(listed.places["name"])
    sentence = f"The next four weeks: {outlook.expectation(totals, place)}. Watch {names}."
    return [(sentence, zone("To watch next", WATCH, listed.places.geometry))]


def district_page(
    run: Runner,
    question: Question,
    layer: str | None = None,
    district: str | None = None,
    against: str = "",
    area_id: str | None = None,
) -> Content:
    """For one district, or for the whole city."""
    place = name_place(run.city, district, layer)
    sheet = sheet_of(run, question, place.layer or layer)
    against, today = compstat_view.usual_comparison(sheet, against), sheet.chosen.today
    row, near = sheet.places[-1 if place.row is None else place.row], run.need(look_closely(question, place, today))
    try:
        timing: list[Timing] = [run.need(count_times(question, place))]
    except FitError:
        timing = []
    ahead = _ahead(run, question, place, layer)
    marks = {"zones": [own for _, own in ahead], "districtLayer": sheet.layer}
    year = [c for c in sheet.chosen.comparisons if c.earlier and (c.window, c.against) == (YEAR_TO_DATE, LAST_YEAR)]
    city = sentences.city_name(sheet.chosen.city, sheet.chosen.simulated)
    provenance = f"{city} · data through {day(today)}"
    return Content(
        title=run.city.name if place.row is None else place.name,
        headline=headline(sheet, against, place, row),
        provenance=provenance,
        source=sentences.with_version(str(sheet.chosen.selection), place.name, provenance, f"against {against}"),
        warnings=[*sentences.staleness(sheet.chosen.record_ends), *compstat_view.warnings(sheet, against, row)],
        findings=[
            *(line for change in year for line in behind(run, question, change, place)),
            compstat_view.place_finding(sheet, against, row),
            *(line for found in timing for line in when.week_sentences(found)),
            *(line for line, _ in ahead),
            *saved.headlines(run, sheet.chosen.selection.crimes, place, today),
        ],
        tiles=[*tiles(sheet, against, row), *map(when.peak_tile, timing)],
        maps=lambda: {"": close_map(run.city, near, place, run.city.row_of(area_id)) | marks},
        charts=lambda: [chart for found in timing for chart in when.pictures(found)],
        tables={
            "top": Table(f"Top areas, {period(near.spans)}", top_areas(near)),
            "sheet": Table("CompStat, by crime", compstat_view.by_crime(sheet, against, row)),
        },
        footnotes=[
            *compstat_view.footnotes(sheet, against),
            *_dot_notes(near),
            *(note for found in timing for note in when.footnotes(found)),
        ],
        methods=[when.ABOUT],
        is_poster=True,
    )
