"""The outlook and its back-test, in words, tables, a map and a chart."""

from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialcrime.analyses.outlook.model import EVEN, OWN
from spatialcrime.analyses.outlook.places import Listed, list_places
from spatialcrime.analyses.outlook.totals import Totals, expect_totals
from spatialcrime.analyses.when.view import hours_of
from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.question.crimes import shared_spans
from spatialcrime.question.places import Place, layer_for, name_place
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, amount, day, joined, percent, period, plural, small_percent
from spatialcrime.views import finding, maps, sentences
from spatialcrime.views.tables import range_text
from spatialcrime.views.view import Content, Table

HORIZON, TOP = 28, 20
HORIZONS, MOST_PLACES, MOST_LAND = (7, 91), 500, 0.25
MOST_PRINTED = 20
LISTED, NEW = "#c1121f", "#0b5cad"
DECIMALS = {"Expected": 1}
ABOUT = (
    "Places are ranked by a mixture of past maps: this crime’s own, recent and old, here and nearby, and those of "
    "other crimes that people report. The weights are learned from the city’s own past. Facts about residents, and "
    "offenses that mostly show where officers were, are not used."
)
LIMIT = "A listed place is where incidents are likelier. It says nothing about any person there."


def work(
    run: Runner, question: Question, place: Place, layer: str | None, horizon: int, top: int, land: float | None
) -> tuple[Totals, Listed]:
    if not HORIZONS[0] <= horizon <= HORIZONS[1]:
        raise InputError(f"An outlook is for {HORIZONS[0]} to {HORIZONS[1]} days.", "horizon")
    if not 1 <= top <= MOST_PLACES or not (land is None or 0 < land <= MOST_LAND):
        raise InputError(
            f"An outlook lists 1 to {MOST_PLACES} places, or up to {MOST_LAND} of the land.", "top", "land"
        )
    totals = run.need(expect_totals(question, layer_for(run.city, place, layer), horizon))
    return totals, run.need(list_places(question, place, horizon, top, land))


def ahead(listed: Listed, horizon: int) -> str:
    return period([(listed.today + timedelta(1), listed.today + timedelta(horizon))])


def total_of(totals: Totals, place: Place) -> tuple[str, str]:
    """The expected count, and its range."""
    total = totals.table.iloc[0 if place.row is None else place.row + 1]
    return amount(total["expected"]), range_text(total["lower"], total["upper"])


def expectation(totals: Totals, place: Place) -> str:
    return "expect about {} (likely {})".format(*total_of(totals, place))


def place_table(listed: Listed) -> pd.DataFrame:
    places, usual = listed.places, f"{hours_of(listed.peak)}*" if listed.peak else DASH
    return pd.DataFrame(
        {
            "No.": places.index + 1,
            "Place": places["name"],
            "Expected": places["expected"],
            "Likely range": list(map(range_text, places["lower"], places["upper"], strict=True)),
            "Last 28 days": places["latest"],
            "Last year": places["year"],
            "Peak hours": [hours_of(peak) if peak else usual for peak in places["hours"]],
            "Rank rests on": places["basis"],
            "New": np.where(places["is_new"], "New", ""),
        }
    )


def total_table(totals: Totals, horizon: int) -> pd.DataFrame:
    table = totals.table
    ranges = list(map(range_text, table["lower"], table["upper"], strict=True))
    latest = {f"Last {horizon} days": table["latest"].astype("Int64")}
    return pd.DataFrame({"District": table["name"], "Expected": table["expected"], "Likely range": ranges, **latest})


def _tips(listed: Listed) -> list[list[str]]:
    numbered = Table("", place_table(listed).head(2 * MOST_PRINTED), DECIMALS)
    return [
        [
            name,
            f"Expect {expected} (likely {likely})",
            f"Last 28 days: {latest} · last year: {year}",
            f"Peak hours: {hours}",
        ]
        for _, name, expected, likely, latest, year, hours, *_ in numbered.cells
    ]


def drawn(listed: Listed) -> dict[str, Any]:
    """The keys of a paint state that show the places."""
    places, numbered = listed.places, listed.places.head(MOST_PRINTED * 2)
    kinds = {"On the list four weeks ago": (LISTED, ~places["is_new"]), "New to the list": (NEW, places["is_new"])}
    centers = shapely.get_coordinates(shapely.point_on_surface(numbered.geometry.to_numpy()))[:, ::-1].round(5)
    return {
        "zones": [
            maps.zone(label, color, places.geometry[among]) for label, (color, among) in kinds.items() if among.any()
        ],
        "badges": [
            {
                "text": str(rank),
                "at": at.tolist(),
                "color": NEW if is_new else LISTED,
                "beside": listed.side is not None,
                "tip": tip,
            }
            for rank, (at, is_new, tip) in enumerate(zip(centers, numbered["is_new"], _tips(listed), strict=True), 1)
        ],
    }


def outlook_map(city: City, listed: Listed, place: Place) -> dict[str, Any]:
    state = maps.plain_state(city, "Places to watch") | drawn(listed)
    return finding.on_district(city, state, place.layer, place.name) if place.layer else state


def concentration(city: City, listed: Listed, place: Place) -> str:
    """How patrol by this list would fall."""
    districts = city.areas["district"].to_numpy()[listed.places["area"]]
    counts, areas = pd.Series(districts[districts != ""]).value_counts(), listed.places["area"].nunique()
    is_spread = len(counts) > 1 and not place.layer
    most = f", and {counts.iloc[0]:,} of the places are in {counts.index[0]}" if is_spread else ""
    return f"Patrol by this list would fall on {areas:,} of the city’s {len(city.areas):,} areas{most}."


def _inputs(listed: Listed) -> str:
    weights = pd.Series(listed.weights.values(), [part.crime for part in listed.weights]).groupby(level=0).sum()
    others = weights.drop([OWN, EVEN], errors="ignore").sort_values(ascending=False)
    named = joined([name.lower() for name in others.index[others >= 0.03][:3]])
    borrowed = f", and other crimes {percent(others.sum())}, mostly {named}" if named else ""
    return f"This crime’s own past has {percent(weights[OWN])} of the weight{borrowed}."


def outlook(
    run: Runner,
    question: Question,
    district: str | None = None,
    layer: str | None = None,
    horizon: int = HORIZON,
    top: int = TOP,
    land: float | None = None,
) -> Content:
    city, place = run.city, name_place(run.city, district, layer)
    totals, listed = work(run, question, place, layer, horizon, top, land)
    (expected, likely), places, table = total_of(totals, place), listed.places, place_table(listed)
    where = "" if place.row is None else f" in {place.name}"
    subject = sentences.crime_words(listed.selection) + where
    noun, shares = "area" if listed.side is None else "place", small_percent(listed.land_share)
    provenance = f"{sentences.city_name(city.name, city.simulated)} · from the record up to {day(listed.today)}"
    return Content(
        headline=f"{subject}, {ahead(listed, horizon)}: {expectation(totals, place)}. "
        f"{plural(len(places), noun)} on {shares} of the land should have {percent(listed.incident_share)} of them.",
        provenance=provenance,
        source=sentences.with_version(str(listed.selection), place.name, provenance, f"{horizon} days ahead"),
        warnings=[*sentences.staleness(shared_spans(city, listed.selection)[-1][1]), *listed.warnings],
        tiles=[
            (f"Expected{where}", expected, f"likely {likely}"),
            (f"In these {noun}s", amount(places["expected"].sum()), f"on {shares} of the land"),
            ("New to the list", f"{places['is_new'].sum():,}", f"of {len(places):,}"),
        ],
        findings=[f"{concentration(city, listed, place)} {_inputs(listed)}"],
        maps=lambda: {"": outlook_map(city, listed, place) | {"districtLayer": layer_for(city, place, layer)}},
        tables={
            "first_places": Table(
                "First on the list", table[["No.", "Place", "Expected", "Peak hours"]].head(10), DECIMALS
            ),
            "places": Table("Places to watch", table.head(MOST_PRINTED), DECIMALS),
            "every_place": Table(
                "Every place",
                table.assign(**_middles(listed)),
                DECIMALS | dict.fromkeys(_middles(listed), 5),
                printed=False,
            ),
            "totals": Table("Counts to expect", total_table(totals, horizon), DECIMALS, printed=False),
        },
        footnotes=_footnotes(listed, totals, place),
        methods=[ABOUT],
    )


def _footnotes(listed: Listed, totals: Totals, place: Place) -> list[str]:
    notes = ["The incidents have no coordinates, so whole areas are ranked."]
    if listed.side:
        notes = [f"Each place is a square {listed.side:,.0f} m across."]
    if listed.peak and listed.places["hours"].isna().any():
        notes.append(
            f"* No peak of its own is clear, so these hours are {place.name if place.layer else 'the city'}’s."
        )
    if listed.sensitive:
        whose = "The places and small districts" if totals.has_small else "The places"
        notes.append(
            f"{whose} leave out sensitive records, of which the city had {listed.sensitive:,} in the last year."
        )
    return [*notes, LIMIT]


def _middles(listed: Listed) -> dict[str, np.ndarray]:
    x, y = shapely.get_coordinates(shapely.point_on_surface(listed.places.geometry.to_numpy())).T
    return {"Latitude": y, "Longitude": x}
