"""A paint state as a picture for paper and slides, with a legend and a scale."""

import base64
import io
import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import shapely
from matplotlib.collections import LineCollection
from matplotlib.image import imread
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from spatialcrime.briefing.drawing import legend, streets
from spatialcrime.briefing.drawing.canvas import GRAY, HALO, INK, Canvas, png
from spatialcrime.briefing.drawing.frame import MARGIN, Box, MapFrame
from spatialcrime.briefing.drawing.legend import OUTLINES, TIE, paint
from spatialcrime.views.view import DrawnAreas

MOST_LABELS, FEW_DOTS = 30, 40
_SCALE_LENGTHS = np.outer(10.0 ** np.arange(-2, 4), [1, 2, 5]).ravel()
_TURNS = np.pi / 4 * np.array([1, 3, 7, 5, 0, 2, 4, 6])
_BADGE_STEPS = np.vstack(
    [[0, 0], *(reach * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) for reach in (1.2, 2, 3))]
)
_LABEL_STEPS = np.array(sorted(product(range(-3, 4), repeat=2), key=np.linalg.norm))


def map_picture(boundaries: DrawnAreas, state: dict[str, Any], width: float, height: float, points: float) -> bytes:
    canvas = Canvas(width, height, points)
    draw_map(canvas, (0, 0, width, height), boundaries, state)
    return png(canvas.figure)


@lru_cache(maxsize=4)
def parsed(geometry: str) -> tuple[dict[str, Any], np.ndarray]:
    """The geometry, and its areas as shapes."""
    content = json.loads(geometry)
    shapes = shapely.from_geojson([json.dumps(feature["geometry"]) for feature in content["features"]])
    return content, shapely.orient_polygons(shapes)


def draw_map(canvas: Canvas, box: Box, boundaries: DrawnAreas, state: dict[str, Any]) -> None:
    geometry, shapes = parsed(boundaries.geometry)
    left, bottom, width, height = legend.draw(canvas, box, state)
    earlier, focus = set(canvas.axes.get_children()), state.get("focus") or slice(None)
    bounds = np.fliplr(state["bounds"]) if "bounds" in state else shapely.total_bounds(shapes[focus])
    frame = MapFrame(bounds, (left, bottom + 1.2 * canvas.em, width, height - 1.2 * canvas.em))
    # Lines are thinner on a smaller map, and among smaller areas.
    classes, weight = np.array(state["classes"]), min(frame.size / 4, 1.2) * min((600 / len(shapes)) ** 0.35, 1)
    is_seen = frame.shows(shapes)
    fills = {fill["name"]: fill["class"] for fill in state.get("districtFills", ())}
    for number, color in enumerate(state["colors"]):
        # An area's ruling would show through a district's fill.
        paint(
            canvas, frame.path(shapes[(classes == number) & is_seen]), "#ffffff" if fills else color, edge=0.25 * weight
        )
    if heat := state.get("heat"):
        (west, south), (east, north) = frame.place(np.fliplr(heat["bounds"]))
        image = imread(io.BytesIO(base64.b64decode(heat["image"].partition(",")[2])))
        canvas.axes.imshow(image, extent=(west, east, south, north), aspect="auto", zorder=2)
    districts = _districts(geometry["layers"], state)
    for district in (district for district in districts if district["name"] in fills):
        outline = Path.make_compound_path(*(Path(frame.place(ring), closed=True) for ring in district["rings"]))
        paint(canvas, outline, state["colors"][fills[district["name"]]])
    streets.draw(canvas, frame, boundaries.streets)
    rings = [frame.place(ring) for district in districts for ring in district["rings"]]
    _lines(canvas, rings, "#33404f", weight * (0.7 if len(districts) <= MOST_LABELS else 0.4), alpha=0.8)
    for overlay in reversed(state["overlays"]):
        members = shapes[overlay["areas"]]
        paint(canvas, frame.path(members), None, overlay["kind"])
        _lines(canvas, frame.outline(members), OUTLINES[overlay["kind"]][0], weight * OUTLINES[overlay["kind"]][1])
    picked = next((district for district in districts if district["name"] == state.get("district")), None)
    if picked:
        _veil_around(canvas, frame, [frame.place(ring) for ring in picked["rings"]])
    taken = _points(canvas, frame, state, weight)
    if ties := state["ties"]:
        widths = np.array(state.get("tieWidths") or [0.6 if len(ties) > 40 else 1.5])
        _lines(canvas, frame.place(np.fliplr(geometry["centers"]))[np.array(ties)], TIE, 0.6 * weight * widths, 0.7)
    if state["selected"] is not None:
        for color, thickness in (("white", 4), ("#00a3a3", 2.2)):
            _lines(canvas, frame.outline(shapes[[state["selected"]]]), color, thickness)
    for artist in set(canvas.axes.get_children()) - earlier if state.keys() & {"focus", "bounds"} else ():
        artist.set_clip_path(Rectangle(frame.box[:2], frame.box[2], frame.box[3], transform=canvas.axes.transData))
    hatched = [area for overlay in state["overlays"] if overlay["kind"] == "above" for area in overlay["areas"]]
    marked = list(shapely.transform(shapes[hatched], frame.place))
    taken += _label(canvas, frame, [district for district in districts if district is not picked], marked)
    streets.name(canvas, frame, boundaries.streets, taken, picked and _land(frame, picked))
    _scale_bar(canvas, frame)


def _points(canvas: Canvas, frame: MapFrame, state: dict[str, Any], weight: float) -> list[shapely.Geometry]:
    """Dots, zones and numbered badges. Returns the room that they take, unless the dots would leave none."""
    rooms: list[shapely.Geometry] = []
    for places in state.get("places", ()):
        x, y = frame.place(np.reshape(places["points"], (-1, 2))[:, ::-1]).T
        size, symbol = 5 * weight * places.get("size", 1) ** 2, places.get("symbol", "o")
        canvas.axes.scatter(x, y, size, places["color"], marker=symbol, linewidths=0.3, edgecolors="white", zorder=6)
        rooms += shapely.points(x, y).tolist() if len(x) <= FEW_DOTS else []
    for zone in state.get("zones", ()):
        outline = Path.make_compound_path(*(Path(frame.place(ring), closed=True) for ring in zone["rings"]))
        canvas.axes.add_artist(
            PathPatch(outline, facecolor=(zone["color"], 0.35), edgecolor=zone["color"], linewidth=0.9, zorder=5.2)
        )
    return rooms + _badges(canvas, frame, state.get("badges", ()))


def _badges(canvas: Canvas, frame: MapFrame, badges: Sequence[dict[str, Any]]) -> list[shapely.Geometry]:
    """A number steps aside from another, and from a place so small that it would hide it."""
    middles = frame.place(np.reshape([badge["at"][::-1] for badge in badges], (-1, 2)))
    taken = [(at, canvas.em) for at, badge in zip(middles, badges, strict=True) if badge.get("beside")]
    rooms = []
    for middle, badge in zip(middles, badges, strict=True):
        if shapely.contains_xy(frame.outline_of_box, *middle):
            options = middle + canvas.em * _BADGE_STEPS
            at = next((own for own in options if all(np.hypot(*own - other) >= gap for other, gap in taken)), middle)
            color, style = (
                badge.get("color", INK),
                {"ha": "center", "va": "center_baseline", "weight": "bold", "zorder": 11},
            )
            canvas.axes.plot(*np.transpose([middle, at]), color=color, linewidth=0.6, zorder=6)
            canvas.axes.scatter(
                at[0], at[1], 2.2 * canvas.points**2, color, linewidths=0.7, edgecolors="white", zorder=10
            )
            canvas.write(at[0], at[1], badge["text"], 0.9, color="white", **style)
            taken.append((at, 1.55 * canvas.em))
            rooms.append(shapely.Point(at).buffer(0.8 * canvas.em))
    return rooms


def _veil_around(canvas: Canvas, frame: MapFrame, rings: list[np.ndarray]) -> None:
    """The box runs against the district's outer rings, which so become holes in it."""
    around = shapely.get_coordinates(frame.outline_of_box)[::-1]
    veil = Path.make_compound_path(*(Path(ring, closed=True) for ring in [around, *rings]))
    canvas.axes.add_artist(PathPatch(veil, facecolor="white", alpha=0.6, linewidth=0, zorder=4.5))
    canvas.axes.add_collection(LineCollection(rings, colors=INK, linewidths=1.3, zorder=5), autolim=False)


def _land(frame: MapFrame, district: dict[str, Any]) -> shapely.MultiPolygon:
    return shapely.MultiPolygon([shapely.Polygon(frame.place(ring)) for ring in district["rings"]])


def _districts(layers: list[dict[str, Any]], state: dict[str, Any]) -> list[dict[str, Any]]:
    chosen = (layer for layer in layers if state.get("districtLayer") in (None, layer["name"]))
    return next(chosen, {}).get("districts", [])


def _lines(canvas: Canvas, lines: Iterable[np.ndarray], color: str, width: Any, alpha: float = 1) -> None:
    style: dict[str, Any] = {"colors": color, "linewidths": width, "alpha": alpha, "joinstyle": "round", "zorder": 4}
    canvas.axes.add_collection(LineCollection(list(lines), **style), autolim=False)


def _label(
    canvas: Canvas, frame: MapFrame, districts: Sequence[dict[str, Any]], marked: list[shapely.Geometry]
) -> list[shapely.Geometry]:
    """A name moves within its district to cover no other and nothing `marked`, or is left out. A small map has none.

    Returns the room that the names take.
    """
    view, taken = frame.outline_of_box, list(marked)
    for district in districts if len(districts) <= MOST_LABELS and frame.size > 2.9 else ():
        name = canvas.wrapped(district["name"], 7 * canvas.em)
        half = np.array([0.45 * canvas.length(name), 0.42 * canvas.depth(name)])
        outline = _land(frame, district)
        for point in frame.place(district["center"][::-1]) + canvas.em * _LABEL_STEPS:
            room = shapely.box(*point - half, *point + half)
            if shapely.contains_xy([view, outline], *point).all() and not shapely.intersects(taken, room).any():
                taken.append(room)
                canvas.write(
                    point[0],
                    point[1],
                    name,
                    0.8,
                    ha="center",
                    va="center",
                    weight="bold",
                    path_effects=HALO,
                    linespacing=1,
                )
                break
    return taken[len(marked) :]


def _scale_bar(canvas: Canvas, frame: MapFrame) -> None:
    """Just under the frame."""
    left, bottom, width, _ = frame.box
    miles = _SCALE_LENGTHS[max(int(_SCALE_LENGTHS.searchsorted(width / 4 / frame.per_mile)) - 1, 0)]
    end, base, tick = left + width - 3 * MARGIN, bottom - 0.9 * canvas.em, 0.4 * canvas.em
    start = end - miles * frame.per_mile
    canvas.axes.plot([start, start, end, end], [base + tick, base, base, base + tick], color=INK, linewidth=0.8)
    canvas.write(start - tick, base, f"{miles:g} mi", 0.85, ha="right", va="baseline", color=GRAY)
