"""Plotly charts."""

import html
import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

MORE, LESS, UNCLEAR = "#b2182b", "#2166ac", "#737b87"
_TICKS = np.array([0.01, 0.1, 0.25, 0.5, 0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 4, 10, 100])


def forest_plot(ratios: pd.DataFrame) -> go.Figure:
    """From `tables.rate_ratios`."""
    ratio, lower, upper = (ratios[column].to_numpy() for column in ("Rate ratio", "95% low", "95% high"))
    colors = np.select([lower > 1, upper < 1], [MORE, LESS], UNCLEAR)
    names = [
        "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(name, 26)) for name in ratios["Factor"]
    ]
    traces = [
        go.Scatter(
            x=[lower[row], ratio[row], upper[row]],
            y=[row] * 3,
            mode="lines+markers",
            line={"color": colors[row], "width": 3},
            marker={"size": [0, 12, 0]},
            hovertemplate=f"{ratio[row]:.2f} ({lower[row]:.2f} to {upper[row]:.2f})<extra></extra>",
        )
        for row in range(len(ratios))
    ]
    reach = max(np.abs(np.log10([*lower, *upper])).max() * 1.15, 0.06)
    ticks = _TICKS[(_TICKS == 1) | (np.abs(np.log10(_TICKS)) > reach / 4)]
    layout = {
        "template": "none",
        "height": 70 + 52 * len(ratios),
        "margin": {"l": 0, "r": 8, "t": 4, "b": 0},
        "showlegend": False,
        "xaxis": {
            "type": "log",
            "range": [-reach, reach],
            "tickvals": ticks.tolist(),
            "ticktext": [f"{tick:g}" for tick in ticks],
            "title": "less crime  ←  rate ratio  →  more crime",
            "fixedrange": True,
            "automargin": True,
        },
        "yaxis": {
            "tickvals": list(range(len(names))),
            "ticktext": names,
            "range": [len(names) - 0.5, -0.5],
            "zeroline": False,
            "fixedrange": True,
            "automargin": True,
        },
        "shapes": [
            {
                "type": "line",
                "x0": 1,
                "x1": 1,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "line": {"dash": "dot", "width": 1},
            }
        ],
    }
    return go.Figure(traces, layout)
