"""What any map is drawn from: the city's geometry, and a paint state of colors and captions."""

import json
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.city.districts.outlines import outlines_of
from spatialcrime.memo import remembered
from spatialcrime.views.layers import Layer
from spatialcrime.views.ties import NO_LINES, Lines

# Outlines may move by this share of a typical area's width.
SIMPLIFICATION = 0.03
# In degrees, about 30 meters.
SHORE = 3e-4
BARE = "#fbfbf8"

type Bounds = list[list[float]]
"""South and west, then north and east."""


def geometry_json(city: City) -> bytes:
    """Boundaries and names only: no figure about crime."""
    shapes = city.areas.geometry.to_numpy()
    tolerance = SIMPLIFICATION * np.sqrt(np.median(shapely.area(shapes)))
    shapes = shapely.coverage_simplify(shapes, tolerance)
    outlines = shapely.to_geojson(shapely.transform(shapes, lambda points: points.round(5)))
    features = [
        {
            "type": "Feature",
            "properties": {"area": area, "label": label} | ({} if own == label else {"designation": own}),
            "geometry": json.loads(outline),
        }
        for area, (label, own, outline) in enumerate(
            zip(*city.areas[["label", "designation"]].to_numpy().T, outlines, strict=True)
        )
    ]
    with ThreadPoolExecutor() as threads:
        drawn = threads.map(partial(_layer, city, shapes, tolerance), district_layers(city))
    layers = [layer for layer in drawn if layer["districts"]]
    content = {"features": features, "centers": _centers(shapes), "layers": layers}
    return json.dumps(content, separators=(",", ":")).encode()


def _centers(shapes: np.ndarray) -> list[list[float]]:
    return shapely.get_coordinates(shapely.point_on_surface(shapes))[:, ::-1].round(5).tolist()


def _layer(city: City, shapes: np.ndarray, tolerance: float, name: str) -> dict[str, Any]:
    outlines = zip(district_layers(city)[name]["name"], outlines_of(city, name, shapes), strict=True)
    return {"name": name, "districts": [_district(city, own, shape, tolerance) for own, shape in outlines if shape]}


def _district(city: City, name: str, shape: shapely.Geometry, tolerance: float) -> dict[str, Any]:
    simple = shape.simplify(tolerance / 2)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(simple)))
    # Merged areas leave slivers where their borders did not quite meet.
    sizes = shapely.area(shapely.polygons(rings))
    rings = rings[sizes >= min(100 * tolerance**2, sizes.max())]
    points = [shapely.get_coordinates(ring).round(5).tolist() for ring in rings]
    return {"name": name, "center": _centers(land_of(city, simple))[0], "rings": points}


def paint_state(
    layer: Layer,
    overlays: Mapping[str, pd.Series] | None = None,
    ties: Lines = NO_LINES,
    selected: int | None = None,
) -> dict[str, Any]:
    """`overlays` has the areas to hatch and then those to dot, by label."""
    return {
        "title": layer.title,
        "colors": layer.colors,
        "labels": layer.labels,
        "classes": layer.classes.tolist(),
        "captions": layer.captions,
        "overlays": [
            {"kind": kind, "label": label, "areas": np.flatnonzero(members).tolist()}
            for kind, (label, members) in zip(("above", "below"), (overlays or {}).items(), strict=False)
        ],
        "ties": ties.pairs,
        "tieLabel": ties.label,
        "tieWidths": ties.widths,
        "selected": selected,
    }


def focused(state: dict[str, Any], areas: pd.Series) -> dict[str, Any]:
    """The map opens on these areas."""
    return state | {"focus": np.flatnonzero(areas).tolist()}


def bounds_around(points: np.ndarray, least: float = 0.004) -> Bounds:
    """Of rows of longitude and latitude, with a margin. They are at least this many degrees from middle to edge."""
    low, high = points.min(axis=0), points.max(axis=0)
    middle, reach = (low + high) / 2, np.maximum(0.52 * (high - low), least)
    return np.array([middle - reach, middle + reach])[:, ::-1].round(5).tolist()


def land_of(city: City, shape: shapely.Geometry) -> shapely.Geometry:
    """Roughly the shape without its water, or all of it if nothing would be left."""
    if city.water is None:
        return shape
    land = shapely.make_valid(shape, method="structure").difference(_open_water(city))
    return shape if land.is_empty else land


@remembered
def _open_water(city: City) -> shapely.Geometry:
    """The large bodies, coarse and a little swollen, since two maps never draw one shore alike."""
    assert city.water is not None
    bodies = shapely.simplify(city.water.geometry.to_numpy(), SHORE)
    return shapely.union_all(shapely.buffer(bodies[shapely.area(bodies) > 100 * SHORE**2], 2 * SHORE, quad_segs=1))


def plain_state(city: City, title: str) -> dict[str, Any]:
    """Bare land, for zones or points to stand on."""
    size = len(city.areas)
    return paint_state(Layer(title, [BARE], [], np.zeros(size, int), [""] * size))


def zone(label: str, color: str, shapes: Iterable[shapely.Geometry]) -> dict[str, Any]:
    """Shapes that are tinted and outlined alike, for a paint state's "zones". Its rings are as a district's."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(list(shapes))))
    return {
        "label": label,
        "color": color,
        "rings": [shapely.get_coordinates(ring).round(5).tolist() for ring in rings],
    }
