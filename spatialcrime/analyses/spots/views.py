"""The map of hot and cold spots, and the two maps and the trend behind it."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.spots import wording
from spatialcrime.analyses.spots.classes import CITY, Spots, find_spots
from spatialcrime.analyses.spots.wording import ABOUT_SPOTS
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.views import sentences
from spatialcrime.views.charts import INK, LEGEND_ON_TOP, LESS, MORE, dotted, figure
from spatialcrime.views.maps import paint_state
from spatialcrime.views.sentences import panel_provenance, panel_source
from spatialcrime.views.tables import TOP_AREAS, range_text
from spatialcrime.views.view import Content, Table

_GROUP_COLORS = {"Hot spots": MORE, "The city": "#1b2430", "Cold spots": LESS}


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
        maps=lambda: {"": paint_state(wording.class_layer(found, areas), wording.spot_overlays(areas), selected=area)},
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
        charts=lambda: [group_trends(found, rates, unit)],
        tables={"rates": Table(unit, rates.reset_index(names="Period"), printed=False)},
        footnotes=wording.footnotes(found),
        methods=[ABOUT_SPOTS],
    )


def group_trends(spots: Spots, rates: pd.DataFrame, unit: str) -> go.Figure:
    """The rates of `wording.group_rates` over time. On a log scale, equal growth is equal slope."""
    symbols = np.where(spots.periods.covered < 1, "circle-open", "circle")
    traces = [
        go.Scatter(
            x=_places(spots),
            y=values,
            name=name,
            text=rates.index,
            line={"color": _GROUP_COLORS[str(name)], "width": 2.5},
            mode="lines+markers",
            marker={"symbol": symbols, "size": 9 if len(rates) < 30 else 4},
            hovertemplate="%{text}: %{y:,.3r}<extra></extra>",
        )
        for name, values in rates.items()
    ]
    logged = rates.min(axis=None) > 0 and rates.max(axis=None) > 4 * rates.min(axis=None)
    down = {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if logged else {"rangemode": "tozero"}
    chart = figure(traces, 320, _time_axis(spots, 12), down | {"tickformat": ",~r"}, unit)
    return chart.update_layout(LEGEND_ON_TOP, legend={"x": 1, "xanchor": "right"})


def area_history(spots: Spots, area: int) -> go.Figure:
    history, places = spots.history(area), _places(spots)
    lower, upper = spots.limits[:, :, area]
    rest = (history["At that pace"] - upper).clip(lower=0)
    counts = [f"{label}: {range_text(*limits)}" for label, *limits in zip(history["Period"], lower, upper, strict=True)]
    observed = {"x": places, "customdata": counts, "hovertemplate": "%{customdata}<extra></extra>"}
    tip = {"customdata": history["Period"], "hovertemplate": "%{customdata}: %{y:,.0f}<extra></extra>"}
    traces = [
        go.Bar(y=lower, name="Observed", marker_color="#a9bcd6", **observed),
        go.Bar(
            y=upper - lower, name="Range", marker_color="#d5d8dc", showlegend=bool((upper > lower).any()), **observed
        ),
        go.Bar(x=places, y=rest, name="At that pace", marker_color="#e3eaf4", showlegend=bool(rest.max() > 0), **tip),
        go.Scatter(
            x=places, y=history["Its trend"], name="Trend", mode="lines", line={"color": INK, "width": 2.5}, **tip
        ),
        go.Scatter(
            x=places, y=history["At the city’s rate"], name="City’s rate", mode="lines", line=dotted(MORE), **tip
        ),
    ]
    chart = figure(traces, 270, _time_axis(spots, 4 if spots.periods.by != "year" else 7), {"tickformat": ",~r"})
    return chart.update_layout(LEGEND_ON_TOP, barmode="stack", legend_font_size=11, legend_itemwidth=30)


def _places(spots: Spots) -> np.ndarray:
    """A period that is missing leaves a gap."""
    return spots.periods.index.asi8


def _time_axis(spots: Spots, most_ticks: int) -> dict:
    step = next(n for n in (1, 2, 3, 4, 6, 12, 24, 48, 10**6) if len(spots.periods) <= n * most_ticks)
    return {"tickvals": _places(spots)[::step], "ticktext": spots.periods.labels[::step], "showgrid": False}
