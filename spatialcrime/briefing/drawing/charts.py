"""A page's Plotly chart as a picture. Plotly's own export would need a browser.

It knows what views draw with: lines, markers, bands, upright bars, grids of cells and dotted reference lines.
"""

import base64
import html
import re
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from spatialcrime.briefing.drawing.canvas import ACCENT, DPI, GRAY, INK, png
from spatialcrime.briefing.pin_format import plain_chart

_POINTS_PER_PIXEL = 0.7


def natural_height(chart: go.Figure, points: float) -> float:
    """A chart's height in inches, for text of this size."""
    return (chart.layout.height or 300) * points / 1000


def chart_url(chart: go.Figure, is_alone: bool) -> str:
    """A chart's picture for a web page, across all of it or half."""
    picture = chart_picture(chart, 11 if is_alone else 5.2, natural_height(chart, 11), 10)
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"


def chart_picture(chart: go.Figure, width: float, height: float, points: float) -> bytes:
    plain, figure = plain_chart(chart), Figure((width, height), DPI, layout="constrained")
    layout, axes = plain["layout"], figure.add_subplot()
    font: dict[str, Any] = {"fontsize": points, "parse_math": False}
    _bars(axes, [trace for trace in plain["data"] if trace["type"] == "bar"], layout.get("barmode"), font)
    # Named lines differ in more than color, for grayscale.
    symbols = cycle("^os") if layout.get("showlegend") else cycle("o")
    for trace in plain["data"]:
        if trace["type"] == "scatter":
            _scatter(axes, trace, next(symbols))
        elif trace["type"] == "heatmap":
            _cells(figure, axes, trace, points)
    for shape in layout.get("shapes", ()):
        line, at = (axes.axhline, shape["y0"]) if "domain" in shape["xref"] else (axes.axvline, shape["x0"])
        line(at, color=_color(shape["line"].get("color")), linestyle=":", linewidth=1.1, zorder=1.8)
    for note in layout.get("annotations", ()):
        place = axes.get_yaxis_transform()
        axes.text(0.01, note["y"], _text(note["text"]), transform=place, va="bottom", color=GRAY, **font)
    for side in "xy":
        _axis(axes, side, layout.get(f"{side}axis", {}), font)
    axes.spines[:].set_visible(False)
    if title := _text(layout.get("title", {}).get("text", "")):
        axes.set_title(title, loc="left", weight="bold", color=INK, **font)
    if layout.get("showlegend"):
        legend = figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=points)
        for label in legend.get_texts():
            label.set_parse_math(False)
    return png(figure)


def _scatter(axes: Axes, trace: dict[str, Any], symbol: str) -> None:
    x, y = trace["x"], np.array(trace["y"], float)
    line, marker, mode = trace.get("line", {}), trace.get("marker", {}), trace.get("mode", "lines")
    color = _color(line.get("color") or marker.get("color"))
    if trace.get("fill") == "toself":
        axes.fill(x, y, color=_color(trace.get("fillcolor")), linewidth=0)
    if "lines" in mode:
        width, dashes = _POINTS_PER_PIXEL * line.get("width", 2), "--" if "dash" in line else "-"
        axes.plot(x, y, dashes, color=color, linewidth=width)
        axes.plot([], [], dashes, color=color, marker=symbol if "markers" in mode else "", label=_name(trace))
    if "markers" in mode:
        sizes = (_POINTS_PER_PIXEL * np.broadcast_to(marker.get("size", 6), len(y))) ** 2
        faces = ["white" if "open" in name else color for name in np.broadcast_to(marker.get("symbol", ""), len(y))]
        axes.scatter(x, y, sizes, faces, marker=symbol, edgecolors=color, alpha=marker.get("opacity"), zorder=3)


def _cells(figure: Figure, axes: Axes, trace: dict[str, Any], points: float) -> None:
    shades = LinearSegmentedColormap.from_list("", trace["colorscale"])
    cells = axes.pcolormesh(trace["x"], trace["y"], trace["z"], cmap=shades, vmin=0, edgecolors="white", linewidth=0.4)
    scale = figure.colorbar(cells, aspect=22, pad=0.015, ticks=MaxNLocator(4))
    scale.ax.tick_params(length=0, labelsize=points, labelcolor=INK)
    scale.ax.spines[:].set_visible(False)


def _bars(axes: Axes, traces: list[dict[str, Any]], mode: str | None, font: dict[str, Any]) -> None:
    places = list(dict.fromkeys(place for trace in traces for place in trace["x"]))
    named, tops = any(isinstance(place, str) for place in places), np.zeros(len(places))
    width = 0.8 if mode == "stack" else 0.8 / max(len(traces), 1)
    for number, trace in enumerate(traces):
        slots, heights = [places.index(place) for place in trace["x"]], np.array(trace["y"], float)
        x = np.array(slots if named else trace["x"]) + (0 if mode == "stack" else width * (number + 0.5) - 0.4)
        color = _color(trace.get("marker", {}).get("color"))
        bars = axes.bar(x, heights, width, trace.get("base", tops[slots]), color=color, label=_name(trace))
        tops[slots] += np.nan_to_num(heights) * (mode == "stack")
        if template := trace.get("texttemplate"):
            axes.bar_label(bars, fmt=template.replace("%{y", "{").format, padding=2, **font)
    if named:
        axes.set_xticks(range(len(places)), [_text(place) for place in places], **font)


def _axis(axes: Axes, side: str, settings: dict[str, Any], font: dict[str, Any]) -> None:
    axis, is_log = getattr(axes, f"{side}axis"), settings.get("type") == "log"
    if is_log:
        axes.set(**{f"{side}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_minor_locator(NullLocator())
    if "ticktext" in settings:
        axis.set_ticks(settings["tickvals"], [_text(label) for label in settings["ticktext"]], **font)
    elif side == "y" or is_log:
        if "tickvals" in settings:
            axis.set_ticks(settings["tickvals"])
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}{settings.get('ticksuffix', '')}"))
    if limits := settings.get("range"):
        axes.set(**{f"{side}lim": 10.0 ** np.array(limits) if is_log else limits})
    elif settings.get("rangemode") == "tozero":
        axes.set(**{f"{side}lim": (0, None)})
    axis.set_label_text(_text(settings.get("title", {}).get("text", "")), color=GRAY, wrap=True, **font)
    axis.set_tick_params(length=0, labelsize=font["fontsize"], labelcolor=INK)
    axis.grid(settings.get("showgrid", True) and not (side == "x" and axes.containers))
    axis.set_tick_params(grid_color="#e3e7ec")
    axes.set_axisbelow(True)


def _name(trace: dict[str, Any]) -> str:
    return _text(trace.get("name", "")) if trace.get("showlegend", True) else ""


def _text(markup: str) -> str:
    return html.unescape(re.sub("</?b>", "", markup.replace("<br>", "\n")))


def _color(color: str | None) -> Any:
    if color and color.startswith("rgba"):
        *channels, alpha = map(float, re.findall(r"[\d.]+", color))
        return (*(channel / 255 for channel in channels), alpha)
    return color or ACCENT
