"""An initiative's evaluation as a view."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import shapely

from spatialcrime.analyses.initiatives import wording
from spatialcrime.analyses.initiatives.effect import Effect
from spatialcrime.analyses.initiatives.evaluation import Evaluation, Results, evaluate
from spatialcrime.city.city import City
from spatialcrime.city.initiatives import Initiative
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.text import DASH, amount, day, percent_change, period
from spatialcrime.views import charts, maps, sentences
from spatialcrime.views.tiles import Tile
from spatialcrime.views.view import Content, Table

PLACES, RING, COMPARISON = "#c1121f", "#e09f3e", "#0b5cad"


def question_of(city: City, initiative: Initiative) -> Question:
    """About what it is aimed at."""
    return Question(city.name, initiative.crimes, **asdict(initiative.filter))


def _tile(label: str, effect: Effect) -> Tile:
    limits = f"likely {percent_change(effect.ratio.lower)} to {percent_change(effect.ratio.upper)}"
    return label, percent_change(effect.ratio.median), limits


def tiles(results: Results) -> list[Tile]:
    inside = results.inside
    return [
        ("Observed", f"{inside.observed:,}", f"{amount(inside.expected)} expected"),
        _tile("In the places", inside),
        *([_tile("In the ring", results.ring)] if results.ring else []),
    ]


def plan_table(found: Evaluation) -> pd.DataFrame:
    drops = [DASH if np.isnan(drop) else f"{drop:.0%}" for drop in found.plans["drop"]]
    return pd.DataFrame(
        {"Months": found.plans["months"], "Incidents expected": found.plans["expected"], "Smallest drop to show": drops}
    )


def displacement_table(results: Results) -> pd.DataFrame:
    table = pd.DataFrame(results.displacement.counts, ["Before", "After"]).T
    return table.assign(Change=table["After"] - table["Before"]).reset_index(names="Where")


def series_table(results: Results) -> pd.DataFrame:
    series = results.series.assign(is_after=results.series["is_after"].map({False: "Before", True: "After"}))
    series = series.astype({"ending": str, "observed": int, "comparison": int})
    return series.set_axis(["Four weeks to", "Part", "Observed", "Comparison places", "Expected"], axis=1)


def chart(results: Results) -> go.Figure:
    series, steps = results.series, results.series.index.tolist()
    looks = {
        "comparison": ("Comparison places", {"color": "#9db4cc", "width": 1.5}),
        "expected": ("Expected", charts.dotted("#1b2430") | {"width": 2}),
        "observed": ("Observed", {"color": PLACES, "width": 2.5}),
    }
    tips = [f"Four weeks to {day(ending)}" for ending in series["ending"]]
    traces = [
        go.Scatter(
            x=steps,
            y=series[key].round(1).tolist(),
            name=name,
            mode="lines",
            line=line,
            text=tips,
            hovertemplate="%{text}: %{y}",
        )
        for key, (name, line) in looks.items()
    ]
    start = int((~series["is_after"]).sum())
    ticks = [step for step in steps if (step - start) % max(len(steps) // 5, 1) == 0 and step != start]
    labels = {step: f"{series['ending'][step]:%b %Y}" for step in ticks} | {start - 0.5: "<b>Start</b>"}
    across = {"tickvals": sorted(labels), "ticktext": [labels[step] for step in sorted(labels)], "showgrid": False}
    figure = charts.figure(traces, 280, across, {"rangemode": "tozero", "title": "incidents per four weeks"})
    return figure.add_vline(start - 0.5, line=charts.dotted("black")).update_layout(charts.LEGEND_ON_TOP)


def zones_map(city: City, found: Evaluation) -> dict[str, Any]:
    comparison = found.results.comparison if found.results else np.empty(0, object)
    parts = {
        "The ring around": (RING, found.ring),
        "Comparison places": (COMPARISON, comparison),
        "The places": (PLACES, found.treated),
    }
    zones = [maps.zone(label, color, shapes) for label, (color, shapes) in parts.items() if len(shapes)]
    points = shapely.get_coordinates(np.concatenate([shapes for _, shapes in parts.values()]))
    return maps.plain_state(city, "The initiative") | {"zones": zones, "bounds": maps.bounds_around(points, 0.01)}


def did_it_work(run: Runner, question: Question, initiative: Mapping[str, Any]) -> Content:
    """`initiative` is as `Initiative.to_plain` gives it, so a pin outlasts the stored one."""
    asked = Initiative.from_plain(dict(initiative))
    found = run.need(evaluate(question, asked))
    results, city = found.results, sentences.city_name(run.city.name, run.city.simulated)
    dates = period(results.dates) if results else f"from {day(asked.start)}, with the record up to {day(found.today)}"
    tables = {
        "plans": Table("What could be detected", plan_table(found), {"Incidents expected": 1}, printed=not results)
    }
    if results:
        tables["displacement"] = Table("Before and after", displacement_table(results), printed=False)
        tables["series"] = Table("By four weeks", series_table(results), printed=False)
    left_out = f"It leaves out sensitive records, of which the city had {found.sensitive:,} on these dates."
    return Content(
        headline=wording.headline(found, asked),
        provenance=f"{city} · {dates}",
        source=sentences.with_version(str(found.selection), asked.name, city, dates),
        warnings=found.warnings,
        tiles=tiles(results) if results else [],
        findings=wording.findings(results) if results else wording.about_plan(found),
        maps=lambda: {"": zones_map(run.city, found)},
        charts=lambda: [chart(results)] if results and len(results.series) > 1 else [],
        tables=tables,
        footnotes=[*(wording.checks(results) if results else []), *([left_out] if found.sensitive else [])],
        methods=[wording.ABOUT],
    )


def being_drawn(city: City, state: dict[str, Any] | None, corners: list[list[float]]) -> dict[str, Any]:
    """A map to pick places on. It stays where the analyst has put it, and marks any corners."""
    kept = {key: value for key, value in (state or maps.plain_state(city, "The initiative")).items() if key != "bounds"}
    marks = {"label": "Corners", "color": PLACES, "size": 2, "points": [corner[::-1] for corner in corners]}
    return kept | {"places": [marks] if corners else []}
