"""Plotly charts."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.basedatatypes import BaseTraceType

from spatialcrime.text import signed
from spatialcrime.views.tables import observed_text

MORE, LESS, UNCLEAR, INK, BAND = "#b2182b", "#2166ac", "#737b87", "#1f4e8c", "rgba(31, 78, 140, 0.15)"
_TICKS = np.array([0.01, 0.1, 0.25, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 4, 10, 100])
_RATIOS = ("Rate ratio", "95% low", "95% high")
OUTLYING = 4
_CUTOFF_TITLE = "commuting cutoff (fewer ties →)"

LEGEND_ON_TOP = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
}


def interval_rows(
    rows: np.ndarray, labels: Sequence[str], colors: Sequence[str], tips: Sequence[str], size: int, width: int = 3
) -> tuple[list[go.Scatter], dict[str, Any]]:
    """The traces and the axis for rows of a lower limit, a value and an upper limit. The labels are HTML."""
    traces = [
        go.Scatter(
            x=list(row),
            y=[number] * 3,
            mode="lines+markers",
            line={"color": color, "width": width},
            marker={"size": [0, size, 0]},
            hovertemplate=f"{tip}<extra></extra>",
        )
        for number, (row, color, tip) in enumerate(zip(rows, colors, tips, strict=True))
    ]
    return traces, {"tickvals": list(range(len(rows))), "ticktext": labels, "range": [len(rows) - 0.5, -0.5]}


def forest_plot(ratios: pd.DataFrame, row_height: int = 52, title: str = "") -> go.Figure:
    """A row for each Factor of `estimates.rate_ratios`."""
    rows, roomy = ratios[["95% low", "Rate ratio", "95% high"]].to_numpy(float), row_height > 30
    traces, down = interval_rows(
        rows,
        [_wrapped(name, 26 if roomy else 40) for name in ratios["Factor"]],
        np.select([rows[:, 0] > 1, rows[:, 2] < 1], [MORE, LESS], UNCLEAR).tolist(),
        [f"{ratio:.2f} ({lower:.2f} to {upper:.2f})" for lower, ratio, upper in rows],
        size=12 if roomy else 9,
    )
    reach = max(np.abs(np.log10(rows)).max() * 1.15, 0.06)
    ticks = _TICKS[(_TICKS == 1) | (np.abs(np.log10(_TICKS)) > reach / 4)]
    across = {
        "type": "log",
        "range": [-reach, reach],
        "tickvals": ticks.tolist(),
        "ticktext": [f"{tick:g}" for tick in ticks],
        "title": "less crime  ←  rate ratio  →  more crime",
    }
    return figure(traces, 70 + row_height * len(ratios), across, down, title).add_vline(1, line=dotted("black"))


def across_models(ratios: Mapping[str, pd.DataFrame], name: str) -> go.Figure:
    """One covariate, a row for each model."""
    rows = pd.DataFrame([table.loc[name] for table in ratios.values()])
    return forest_plot(rows.assign(Factor=list(ratios)), 23, rows["Factor"].iloc[0])


def standings(table: pd.DataFrame) -> go.Figure:
    """How far each model of `Standings.leaders` is behind the best, give or take two standard errors."""
    rows = list(table.itertuples())
    limits = np.array([[row.gain - 2 * row.se, row.gain, row.gain + 2 * row.se] for row in rows]).reshape(-1, 3)
    # A model that is far off, or very uncertain, stops at the edge so that it does not flatten the others.
    edge = max(OUTLYING * np.median(np.abs(limits[:, 0])), 10) if rows else 0
    labels = [f"{row.label} ({signed(row.gain)}, off the scale)" if row.gain < -edge else row.label for row in rows]
    traces, down = interval_rows(
        limits.clip(-edge, edge),
        [
            ("<b>{}</b>" if row.recommended else "{}").format(_wrapped(own, 99))
            for row, own in zip(rows, labels, strict=True)
        ],
        np.select([table["recommended"], table["tied"]], [MORE, INK], UNCLEAR).tolist(),
        [f"{row.gain:,.0f} ± {row.se:,.0f}" for row in rows],
        size=9,
        width=2,
    )
    for trace, row in zip(traces, rows, strict=True):
        trace.marker.symbol = "circle" if row.tied else "circle-open"
    across = {"title": "worse  ←  predictive score, against the best", "tickformat": ",~r"}
    return figure(traces, 70 + 19 * max(len(table), 4), across, down).add_vline(0, line=dotted("black"))


def against_cutoff(
    cutoffs: Sequence[int], curve: np.ndarray, border: float, title: str, marked: int, height: int = 270
) -> go.Figure:
    """`curve` has three rows: the values and their lower and upper limits."""
    steps, (values, lower, upper) = list(range(len(cutoffs))), curve
    traces = [
        band(steps, list(lower), list(upper)),
        go.Scatter(
            x=steps,
            y=values,
            text=[str(cutoff) for cutoff in cutoffs],
            mode="lines+markers",
            line={"color": INK, "width": 2},
            marker={"size": [12 if cutoff == marked else 5 for cutoff in cutoffs], "opacity": 1},
            hovertemplate="Cutoff %{text}: %{y:,.2f}<extra></extra>",
        ),
    ]
    shown = steps[:: 1 + len(steps) // (12 if height >= 270 else 8)]
    across = {"tickvals": shown, "ticktext": [f"{cutoffs[step]:,}" for step in shown], "title": _CUTOFF_TITLE}
    chart = figure(traces, height, across | {"showgrid": False}, {"tickformat": ",~r"}, title)
    return chart.add_hline(
        border,
        line=dotted(MORE),
        annotation={"text": "border only", "font_color": MORE},
        annotation_position="top left",
    )


def score_curve(table: pd.DataFrame, measure: str, border: float, marked: int) -> go.Figure:
    """A measure of `Sweep.table` by cutoff. The band is two standard errors of the difference from border-only."""
    error, title = {
        "elpd": ("se", "Predictive score (higher is better)"),
        "dic": ("dic_se", "DIC (lower is better)"),
    }[measure]
    curve = table[measure].to_numpy(float) + np.outer([0, -2, 2], table[error].to_numpy(float))
    return against_cutoff(list(table["cutoff"]), curve, border, title, marked)


def ratio_curve(ratios: Mapping[int, pd.DataFrame], border: pd.Series, marked: int) -> go.Figure:
    """One covariate's rate ratio and 95% interval. `border` is its row under border-only."""
    curve = np.array([table.loc[border.name, list(_RATIOS)] for table in ratios.values()], float).reshape(-1, 3).T
    return against_cutoff(list(ratios), curve, border["Rate ratio"], border["Factor"], marked, 220)


def observed_against_fitted(areas: pd.DataFrame) -> go.Figure:
    """A scatter plot on square-root axes, which show zeros and keep the largest counts from crowding out the rest."""
    areas = areas.assign(shown=observed_text(areas), observed=areas["observed_estimate"])
    areas = areas.dropna(subset=["observed", "fitted"])
    top = max(areas[["observed", "fitted"]].to_numpy().max(initial=1), 1)
    ticks = np.unique([float(f"{value:.1g}") for value in np.linspace(0, np.sqrt(top), 5) ** 2])
    scale = {"tickvals": np.sqrt(ticks), "ticktext": [f"{tick:,.10g}" for tick in ticks]}
    dots = go.Scatter(
        x=np.sqrt(areas["fitted"]),
        y=np.sqrt(areas["observed"]),
        text=[_wrapped(label, 60) for label in areas["label"]],
        customdata=areas[["shown", "fitted"]],
        mode="markers",
        marker={"color": INK, "size": 5, "opacity": 0.45},
        hovertemplate="%{text}<br>Observed %{customdata[0]}, fitted %{customdata[1]:,.1f}<extra></extra>",
    )
    equal = go.Scatter(x=[0, top**0.5], y=[0, top**0.5], mode="lines", line=dotted(MORE), hoverinfo="skip")
    return figure([dots, equal], 250, scale | {"title": "fitted"}, scale | {"title": "observed"})


def hit_rates(table: pd.DataFrame, title: str) -> go.Figure:
    traces = [
        go.Bar(
            x=[f"Top {share:.0f}% of land" for share in rows["Land, %"]],
            y=rows["Hit rate, %"],
            name=method,
            marker_color=color,
            texttemplate="%{y:.0f}%",
            textposition="outside",
            hoverinfo="skip",
            cliponaxis=False,
        )
        for (method, rows), color in zip(
            table.groupby("Ranked by", sort=False), (INK, "#c3c9d2", UNCLEAR, "#9db4cc"), strict=False
        )
    ]
    return figure(traces, 280, {}, {"title": title, "ticksuffix": "%"}).update_layout(LEGEND_ON_TOP)


def band(steps: list[int], lower: list[float], upper: list[float]) -> go.Scatter:
    outline = {"x": steps + steps[::-1], "y": upper + lower[::-1]}
    return go.Scatter(**outline, fill="toself", fillcolor=BAND, mode="none", hoverinfo="skip")


def figure(traces: list[BaseTraceType], height: int, across: dict, down: dict, title: str = "") -> go.Figure:
    still = {"fixedrange": True, "automargin": True, "zeroline": False}
    layout = {
        "template": "none",
        "height": height + (28 if title else 0),
        "margin": {"l": 0, "r": 8, "t": 32 if title else 4, "b": 0},
        "title": {"text": html.escape(title, quote=False), "x": 0, "xanchor": "left", "font": {"size": 14}},
        "showlegend": False,
        "xaxis": still | across,
        "yaxis": still | down,
    }
    return go.Figure(traces, layout)


def dotted(color: str) -> dict[str, Any]:
    return {"dash": "dot", "width": 1.5, "color": color}


def _wrapped(text: str, width: int) -> str:
    return "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(text, width))
