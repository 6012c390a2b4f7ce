"""Streets, their names and water on a printed map."""

import json
import re
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from spatialcrime.briefing.drawing.canvas import HALO, Canvas
from spatialcrime.briefing.drawing.frame import MapFrame
from spatialcrime.views.streets import UNITS_PER_DEGREE

INK, WATER, BANK = "#3d4654", "#dfe9f4", "#9db4cc"
# By rank: the width in points at USUAL_SCALE, and the opacity.
_LINES = ((1.2, 0.55), (0.7, 0.55), (0.28, 0.42))
# In meters per point: below these, minor streets are drawn, major ones named, and minor ones named.
USUAL_SCALE, MINOR, NAMED, MINOR_NAMED = 25, 36, 40, 24
MOST_NAMES, SAME_NAME_INCHES, TEXT = 36, 3, 0.72


@lru_cache(maxsize=2)
def _parsed(content: str) -> dict[str, Any]:
    plain = json.loads(content)
    return {
        "water": _path(plain["water"]),
        "ranks": list(map(_path, plain["ranks"])),
        "labels": {name: np.array(values) for name, values in plain["labels"].items()},
    }


def _path(lines: dict[str, list[int]]) -> Path:
    codes = np.full(len(lines["x"]), Path.LINETO)
    codes[[0, *lines["ends"]][:-1]] = Path.MOVETO
    return Path(np.column_stack([lines["x"], lines["y"]]) / UNITS_PER_DEGREE, codes)


def draw(canvas: Canvas, frame: MapFrame, content: str) -> None:
    def add(path: Path, **style: Any) -> None:
        if len(path):
            canvas.axes.add_artist(PathPatch(Path(frame.place(path.vertices), path.codes), joinstyle="round", **style))

    if not content:
        return
    streets, scale = _parsed(content), frame.meters_per_point
    add(streets["water"], facecolor=WATER, edgecolor=BANK, linewidth=0.25, zorder=2.5)
    boldness = np.clip(np.sqrt(USUAL_SCALE / scale), 0.45, 2.5)
    for path, (width, opacity) in zip(streets["ranks"], _LINES[: 3 if scale < MINOR else 2], strict=False):
        add(path, fill=False, edgecolor=INK, alpha=opacity, linewidth=width * boldness, zorder=3)


def name(
    canvas: Canvas, frame: MapFrame, content: str, taken: list[shapely.Geometry], within: shapely.Geometry | None
) -> None:
    """Each name lies along its street, where it covers no other and nothing `taken`."""
    scale, box = frame.meters_per_point, frame.outline_of_box
    if not content or scale >= NAMED:
        return
    labels, placed, taken = _parsed(content)["labels"], list[tuple[str, np.ndarray]](), list(taken)
    middles = frame.place(np.column_stack([labels["x"], labels["y"]]) / UNITS_PER_DEGREE)
    is_shown = shapely.contains_xy(within or box, *middles.T) & ((labels["minor"] == 0) | (scale < MINOR_NAMED))
    for row in np.flatnonzero(is_shown):
        text, middle, angle = str(labels["names"][labels["street"][row]]), middles[row], labels["angle"][row]
        half = 0.46 * TEXT * canvas.length(text)
        if 1.4 * half * 72 * scale > labels["room"][row] or len(placed) == MOST_NAMES:
            continue
        stem = re.sub(" [NS][EW]$", "", text)
        if any(other == stem and np.hypot(*(middle - at)) < SAME_NAME_INCHES for other, at in placed):
            continue
        reach = half * np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        line = shapely.LineString([middle - reach, middle + reach])
        if box.contains(line) and not shapely.dwithin(taken, line, 0.95 * TEXT * canvas.em).any():
            taken.append(line)
            placed.append((stem, middle))
            style = {"rotation": angle, "rotation_mode": "anchor", "ha": "center", "va": "center", "zorder": 5.5}
            canvas.write(middle[0], middle[1], text, TEXT, path_effects=HALO, **style)
