"""The fills of a printed map, and its legend.

A deep red and a deep blue are the same gray. So on paper only the reds are dark, the blues are pale and ruled, and
areas without a value are crossed.
"""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from spatialcrime.briefing.drawing.canvas import Canvas
from spatialcrime.views.layers import CONTRASTS, NO_VALUE

TIE = "#4a2a86"
OUTLINES = {"above": ("#1b1b1b", 1.1), "below": ("#0d4c8a", 0.7)}
_HATCHES = {"above": "//////", "below": "....."}
_DEEPER = dict(zip(CONTRASTS[4:], ("#f9c3a3", "#ea835c", "#c2362f"), strict=True))
_PALENESS = 0.36
_SIDE, _GAP, _SWATCH = 13.5, 0.3, 2.1
"""In ems: a legend beside the map, the space between its rows, and a swatch with the space after it."""


def paint(canvas: Canvas, path: Path, color: str | None, overlay: str | None = None, edge: float = 0) -> None:
    def add(layer: float, **style: Any) -> None:
        canvas.axes.add_artist(PathPatch(path, zorder=layer, **style))

    def hatch(pattern: str, ink: Any, width: float) -> None:
        add(1.5, fill=False, linewidth=0, hatch=pattern, edgecolor=ink, hatch_linewidth=width)

    if not len(path):
        return
    if color:
        red, green, blue = shade = np.array(to_rgb(_DEEPER.get(color, color)))
        is_ruled = color != NO_VALUE and blue - red > 0.05
        face = 1 - _PALENESS * (1 - shade) if is_ruled or color == NO_VALUE else shade
        add(1, facecolor=face, edgecolor="#7c838e", linewidth=edge, joinstyle="round")
        if is_ruled or color == NO_VALUE:
            hatch("xxxxx" if color == NO_VALUE else "||||||" if red > green else "------", 0.9 * shade, 0.3)
    if overlay:
        hatch(_HATCHES[overlay], (OUTLINES[overlay][0], 0.7), 0.4 if overlay == "above" else 0.2)


def draw(canvas: Canvas, box: tuple[float, ...], state: dict[str, Any]) -> tuple[float, float, float, float]:
    """Beside a wide map and below a narrow one. Returns the box that is left for the map."""
    left, bottom, width, height = box
    em, is_wide = canvas.em, width > 1.1 * height
    columns = 1 if is_wide else max(int(width / (12 * em)), 1)
    step = _SIDE * em if is_wide else width / columns
    title = canvas.wrapped(state["title"], step * columns / 1.12)
    rows = [(canvas.wrapped(label, step - _SWATCH * em), look) for label, look in _rows(state)]
    depths = np.array([canvas.depth(label) + _GAP * em for label, _ in rows])
    parts = np.array_split(np.arange(len(rows)), columns)
    needed = canvas.depth(title) + 2 * _GAP * em + max(depths[part].sum() for part in parts)
    # Maps side by side keep one size, whatever their legends hold.
    needed = needed if is_wide else max(needed, (1.9 + 1.6 * np.ceil(9 / columns) + 1.3) * em)

    top = bottom + needed - canvas.write(left + 0.01, bottom + needed, title, weight="bold") - 2 * _GAP * em
    for column, part in enumerate(parts):
        x, y = left + 0.01 + column * step, top
        for row in part:
            _swatch(canvas, x, y - 0.62 * em, **rows[row][1])
            canvas.write(x + _SWATCH * em, y, rows[row][0])
            y -= depths[row]
    if is_wide:
        return left + step, bottom, width - step, height
    return left, bottom + needed + _GAP * em, width, height - needed - _GAP * em


def _rows(state: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """An overlay that is also one of the classes shares that class's row."""
    kinds = {overlay["label"]: overlay["kind"] for overlay in state["overlays"]}
    colors = dict(zip(state["labels"], state["colors"], strict=False))
    return [
        *((label, {"color": colors.get(label, "white"), "overlay": kinds.get(label)}) for label in colors | kinds),
        *([(state["tieLabel"], {"color": TIE, "mark": "_"})] if state["ties"] else []),
        *((zone["label"], {"color": zone["color"], "mark": "s"}) for zone in state.get("zones", ())),
        *(
            (places["label"], {"color": places["color"], "mark": places.get("symbol", "o")})
            for places in state.get("places", ())
        ),
    ]


def _swatch(canvas: Canvas, x: float, y: float, color: str, overlay: str | None = None, mark: str = "") -> None:
    width, half = 1.6 * canvas.em, 0.55 * canvas.em
    if mark:
        canvas.axes.plot(x + width / 2, y, mark, color=color, markersize=canvas.points * (1.5 if mark == "_" else 0.55))
        return
    corners = [(x, y - half), (x + width, y - half), (x + width, y + half), (x, y + half), (x, y - half)]
    paint(canvas, Path(corners, closed=True), color, overlay, 0.4)
    if overlay:
        canvas.axes.plot(*np.transpose(corners), color=OUTLINES[overlay][0], linewidth=OUTLINES[overlay][1])
