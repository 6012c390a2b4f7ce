"""When it happens, in words, tables and charts."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.when.counting import Timing, count_times
from spatialcrime.analyses.when.week_hours import Peak
from spatialcrime.filters import DAY_NAMES
from spatialcrime.question.places import name_place
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, clock, clock_range, day, joined, percent, period, plural
from spatialcrime.views import charts, sentences
from spatialcrime.views.tables import range_text
from spatialcrime.views.tiles import Tile
from spatialcrime.views.view import Content, Table

SHADES = ["#f7f9fc", "#c6dbef", "#6baed6", "#2171b5", "#08306b"]
_DAYS = [name[:3] for name in DAY_NAMES]
ABOUT = (
    "An incident with a start and an end time is spread evenly between them. A peak is named only if it is beyond "
    "chance. A week’s usual range holds 19 weeks in 20, given the weeks before it and how much they swing."
)


def hours_of(peak: Peak) -> str:
    return clock_range(peak.first, peak.first + peak.length)


def peak_tile(found: Timing) -> Tile:
    if peak := found.peak_hours:
        hours = hours_of(peak)
        return "Peak hours", hours[0].upper() + hours[1:], f"{percent(peak.share)} of incidents"
    return "Peak hours", DASH, "no times of day" if found.grid is None else "no clear peak"


def peak_sentence(found: Timing) -> str:
    if found.grid is None:
        return (
            "Most incidents have no time of day, or a window of a week or more."
            if found.total
            else "There was no incident."
        )
    hours, days = found.peak_hours, found.peak_days
    parts = [f"The peak is {hours_of(hours)}, with {_share(hours)}." if hours else "No hours stand out beyond chance."]
    if days:
        parts.append(f"{joined([DAY_NAMES[(days.first + n) % 7] for n in range(days.length)])} have {_share(days)}.")
    return " ".join(parts)


def _share(peak: Peak) -> str:
    return f"{percent(peak.share)} of incidents against an even {percent(peak.even_share)}"


def week_sentences(found: Timing) -> list[str]:
    """One, unless the record is too short for a usual range."""
    if found.weeks.empty or found.weeks.iloc[-1].isna().any():
        return []
    week = found.weeks.iloc[-1]
    side = "above" if week["count"] > week["upper"] else "below" if week["count"] < week["lower"] else "within"
    usual = f"the usual {range_text(week['lower'], week['upper'])}{' for the season' if found.has_season else ''}"
    return [f"The week to {day(week['ending'])} had {plural(int(week['count']), 'incident')}, {side} {usual}."]


def footnotes(found: Timing) -> list[str]:
    notes = []
    if found.grid is not None and found.spread:
        notes.append(f"The grid spreads {plural(found.spread, 'incident')} between a start and an end time.")
    if found.grid is not None and found.untimed:
        lack = "no time, a placeholder such as midnight, or a window of a week or more"
        notes.append(f"The grid leaves out {plural(found.untimed, 'incident')} with {lack}.")
    if week_sentences(found) and not found.has_season:
        notes.append("With under two years on record, the usual range follows the last 13 weeks and knows no season.")
    return notes


def grid_chart(grid: np.ndarray, title: str) -> go.Figure:
    cells = go.Heatmap(
        z=grid.round(2).tolist(),
        x=[hour + 0.5 for hour in range(24)],
        y=list(range(7)),
        text=[[f"{name}, {clock_range(hour, hour + 1)}" for hour in range(24)] for name in DAY_NAMES],
        colorscale=SHADES,
        zmin=0,
        xgap=1,
        ygap=1,
        colorbar={"thickness": 8, "outlinewidth": 0, "len": 1},
        hovertemplate="%{text}: %{z:,.1f}<extra></extra>",
    )
    hours = list(range(0, 24, 6))
    across = {"tickvals": hours, "ticktext": [clock(hour) for hour in hours], "range": [0, 24], "showgrid": False}
    down = {"tickvals": list(range(7)), "ticktext": _DAYS, "range": [6.5, -0.5], "showgrid": False}
    return charts.figure([cells], 200, across, down, title)


def weekly_chart(weeks: pd.DataFrame) -> go.Figure:
    steps, banded = weeks.index.tolist(), weeks.dropna(subset="lower")
    outside = {charts.MORE: weeks["count"] > weeks["upper"], charts.LESS: weeks["count"] < weeks["lower"]}
    tips = [f"Week to {day(ending)}" for ending in weeks["ending"]]
    line = {
        "mode": "lines",
        "line": {"color": charts.INK, "width": 1.8},
        "hovertemplate": "%{text}: %{y:,}<extra></extra>",
    }
    traces = [
        charts.band(banded.index.tolist(), banded["lower"].tolist(), banded["upper"].tolist()),
        go.Scatter(x=steps, y=weeks["count"].tolist(), text=tips, **line),
        *(
            go.Scatter(
                x=weeks.index[is_outside].tolist(),
                y=weeks["count"][is_outside].tolist(),
                mode="markers",
                marker={"color": color, "size": 7},
                hoverinfo="skip",
            )
            for color, is_outside in outside.items()
        ),
    ]
    firsts = [step for step in steps if weeks["ending"][step].day <= 7]
    ticks = firsts[:: 1 if len(firsts) < 6 else 3]
    labels = [f"{weeks['ending'][step]:%b %Y}" for step in ticks]
    across = {"tickvals": ticks, "ticktext": labels, "showgrid": False, "range": [-0.5, len(steps)]}
    return charts.figure(
        traces,
        200,
        across,
        {"rangemode": "tozero", "tickformat": ",d", "tickvals": _whole_ticks(weeks)},
        "Each week, and its usual range",
    )


def _whole_ticks(weeks: pd.DataFrame) -> list[int]:
    top = int(weeks[["count", "upper"]].max(axis=None))
    step = next(step for step in np.outer(10 ** np.arange(7), [1, 2, 5]).ravel() if 5 * step >= top)
    return list(range(0, top + 1, step))


def pictures(found: Timing) -> list[go.Figure]:
    grid = [] if found.grid is None else [grid_chart(found.grid, "Incidents by day and hour")]
    return [*grid, *([weekly_chart(found.weeks)] if found.weeks["count"].count() > 1 else [])]


def tables(found: Timing) -> dict[str, Table]:
    hours = pd.DataFrame({"Day": DAY_NAMES if found.grid is not None else []})
    hours = hours.join(pd.DataFrame(found.grid, columns=[f"{hour:02}:00" for hour in range(24)]))
    headings = ["Week ending", "Incidents", "Expected", "Usual, low", "Usual, high"]
    weeks = found.weeks.astype({"ending": str} | dict.fromkeys(["count", "lower", "upper"], "Int64"))
    return {
        "hours": Table("By day and hour", hours, printed=False),
        "weeks": Table("By week", weeks.set_axis(headings, axis=1), printed=False),
    }


def when(
    run: Runner, question: Question, district: str | None = None, layer: str | None = None, area: str | None = None
) -> Content:
    found = run.need(count_times(question, name_place(run.city, district, layer, area)))
    place = [] if found.place.row is None else [found.place.name]
    scope = [sentences.city_name(found.city, found.simulated), *place, period(found.spans)]
    provenance = " · ".join([*scope, plural(found.total, "incident")])
    return Content(
        headline=f"{', '.join([sentences.crime_words(found.selection), *place])}. {peak_sentence(found)}",
        provenance=provenance,
        source=sentences.with_version(str(found.selection), provenance),
        warnings=found.cautions,
        findings=week_sentences(found),
        charts=lambda: pictures(found),
        tables=tables(found),
        footnotes=[*footnotes(found), *sentences.sensitive_left_out(found.sensitive)],
        methods=[ABOUT],
    )
