"""Flows as map layers, networks, weekly profiles and a table."""

import calendar
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.mobility.flows import CHECK_INS, IN_OUT, PASSING, SELF_LOOPS
from spatialcrime.analyses.mobility.weekly import Movement
from spatialcrime.city.records import HOURS
from spatialcrime.text import amount
from spatialcrime.views import maps
from spatialcrime.views.charts import INK, MORE, figure
from spatialcrime.views.layers import AMOUNTS, Layer, classed, ranges, round_breaks
from spatialcrime.views.ties import NO_LINES, Lines

CRIME, WHOLE_WEEK = "crime", "Whole week"
FLOWS = {PASSING: "Passing through", CHECK_INS: "Starts and ends", IN_OUT: "In and out", SELF_LOOPS: "Within"}
LAYERS = FLOWS | {CRIME: "Crime"}
DEFINITIONS = (
    "**Passing through**: trips that cross an area on the shortest route, without starting or ending there. "
    "**Starts and ends** divide into trips that go **in and out**, and trips that stay **within** the area. "
    "A trip counts in the hour that it began."
)
NO_NETWORK, JOURNEYS, PATHS = "No network", "Origins and destinations", "Shortest paths"
DAYS = list(calendar.day_name)
MOST_JOURNEYS, MOST_PATHS, WIDEST = 250, 1500, 5
# ColorBrewer's GnBu, so that a map of trips is never taken for one of crime.
_TRIPS, _NONE = ["#e0f3db", "#ccebc5", "#a8ddb5", "#7bccc4", "#4eb3d3", "#2b8cbe", "#08589e"], "#fbfbf8"
_TITLES = {
    PASSING: "Trips passing through",
    CHECK_INS: "Trip starts and ends",
    IN_OUT: "Trips in and out",
    SELF_LOOPS: "Trips within the area",
    CRIME: "Incidents",
}
DECIMALS = dict.fromkeys(_TITLES.values(), 0)


def clock(hour: int) -> str:
    return f"{hour % 12 or 12} {'AM' if hour % 24 < 12 else 'PM'}"


HOUR_NAMES = [f"{DAYS[hour // 24][:3]} {clock(hour)}" for hour in range(HOURS)]


def flow_map(movement: Movement, kind: str, when: str, network: str, area: int | None = None) -> dict[str, Any]:
    """`when` is WHOLE_WEEK or one of HOUR_NAMES. The hours share one legend, so that they can be compared."""
    values = _at(movement, kind, when)
    table = values if when == WHOLE_WEEK else _table(movement, kind)
    title = _TITLES[kind] + ("" if when == WHOLE_WEEK else f", {when}")
    breaks = round_breaks(pd.Series(table[table >= 1]))
    lines = _lines(movement, network, area)
    layer = _amounts_layer(title, values, breaks, kind)
    layer = replace(layer, colors=list(map(_faded, layer.colors))) if lines.pairs else layer
    state = maps.paint_state(layer, None, lines, area)
    return maps.focused(state, movement.areas["modeled"])


def _amounts_layer(title: str, values: np.ndarray, breaks: list[float], kind: str) -> Layer:
    """A layer of amounts, with a class of its own for none at all."""
    breaks = [edge for edge in breaks if edge > 1 or kind != CRIME] or [2]
    write = "{:,.0f}".format if kind == CRIME else amount
    layer = classed(title, pd.Series(values), breaks, AMOUNTS if kind == CRIME else _TRIPS, ranges(breaks), [])
    classes = np.where(values > 0, layer.classes + 1, 0)
    captions = [f"{title}: {write(value) if value else 'none'}" for value in values]
    return Layer(title, [_NONE, *layer.colors], ["None", *layer.labels], classes, captions)


def _faded(color: str) -> str:
    """A paler layer, so that lines stand out on it."""
    return "#" + bytes(255 - (255 - part) * 2 // 5 for part in bytes.fromhex(color[1:])).hex()


def _table(movement: Movement, kind: str) -> np.ndarray:
    return movement.counts if kind == CRIME else movement.flows.by_hour[kind]


def _at(movement: Movement, kind: str, when: str) -> np.ndarray:
    table = _table(movement, kind)
    return table.sum(axis=1) if when == WHOLE_WEEK else table[:, HOUR_NAMES.index(when)]


def _lines(movement: Movement, network: str, area: int | None) -> Lines:
    if network == NO_NETWORK:
        return NO_LINES
    links, most = (
        (movement.flows.journeys, MOST_JOURNEYS) if network == JOURNEYS else (movement.flows.paths, MOST_PATHS)
    )
    is_own = area is not None and network == JOURNEYS
    links = links[(links["trips"] > 0) & ((links["a"] == area) | (links["b"] == area) | (not is_own))]
    drawn = links.nlargest(most, "trips")
    label = {JOURNEYS: "This area’s trips" if is_own else "Trips between areas", PATHS: "Routed trips"}[network]
    label += ", all week" + (f" (busiest {most:,})" if len(links) > most else "")
    widths = (WIDEST * (drawn["trips"] / drawn["trips"].max()) ** 0.7).clip(lower=0.3).round(1)
    return Lines(drawn[["a", "b"]].to_numpy().tolist(), label, widths.tolist())


def weekly_profiles(movement: Movement, area: int | None) -> list[go.Figure]:
    """The week of one area, or of all the modeled ones. Each series has a chart, since their scales are far apart."""
    rows = movement.areas["modeled"].to_numpy() if area is None else [area]
    across = {"tickvals": list(range(12, HOURS, 24)), "ticktext": [day[:3] for day in DAYS], "showgrid": False}
    tip = {"text": HOUR_NAMES, "hovertemplate": "%{text}: %{y:,.0f}<extra></extra>", "mode": "lines", "fill": "tozeroy"}
    charts = []
    for kind, color in {CRIME: MORE, CHECK_INS: "#2b8c6e", PASSING: INK}.items():
        totals = _table(movement, kind)[rows].sum(axis=0).round(1)
        # The short form of 20,000 is 20k, but that of 0.5 would be 500m.
        ticks = "~s" if totals.max() >= 1000 else "~r"
        down = {"rangemode": "tozero", "tickformat": ticks, "nticks": 3, "automargin": False}
        week = go.Scatter(
            x=list(range(HOURS)), y=totals, line={"color": color, "width": 1.4}, name=_TITLES[kind], **tip
        )
        charts.append(figure([week], 108, across, down, _TITLES[kind]).update_layout(margin_l=36))
    return charts


def busiest(movement: Movement, kind: str, when: str) -> str:
    values, moment = _at(movement, kind, when), "" if when == WHOLE_WEEK else f" at {when}"
    if not values.any():
        return f"{_TITLES[kind]}: there are none{moment}."
    return f"{_TITLES[kind]}{moment} peak in {movement.areas['label'][values.argmax()]}, with {values.max():,.0f}."


def area_totals(movement: Movement) -> pd.DataFrame:
    totals = {_TITLES[kind]: _table(movement, kind).sum(axis=1) for kind in LAYERS}
    modeled = np.where(movement.areas["modeled"], "yes", "no")
    table = pd.DataFrame({"Area": movement.areas["label"], **totals, "Modeled": modeled, "ID": movement.areas["id"]})
    return table.sort_values(_TITLES[PASSING], ascending=False, kind="stable")
