"""What any map is drawn from: the city's geometry, and a paint state of colors and captions."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.city.districts.outlines import outlines_of
from spatialcrime.views.layers import Layer
from spatialcrime.views.ties import NO_LINES, Lines

# Outlines may move by this share of a typical area's width.
SIMPLIFICATION = 0.03


def geometry_json(city: City) -> bytes:
    """Boundaries and names only: no figure about crime."""
    shapes = city.areas.geometry.to_numpy()
    tolerance = SIMPLIFICATION * np.sqrt(np.median(shapely.area(shapes)))
    shapes = shapely.coverage_simplify(shapes, tolerance)
    outlines = shapely.to_geojson(shapely.transform(shapes, lambda points: points.round(5)))
    features = [
        {"type": "Feature", "properties": {"area": area, "label": label}, "geometry": json.loads(outline)}
        for area, (label, outline) in enumerate(zip(city.areas["label"], outlines, strict=True))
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
    return {"name": name, "districts": [_district(own, shape, tolerance) for own, shape in outlines if shape]}


def _district(name: str, shape: shapely.Geometry, tolerance: float) -> dict[str, Any]:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape.simplify(tolerance / 2))))
    # Merged areas leave slivers where their borders did not quite meet.
    sizes = shapely.area(shapely.polygons(rings))
    rings = rings[sizes >= min(100 * tolerance**2, sizes.max())]
    points = [shapely.get_coordinates(ring).round(5).tolist() for ring in rings]
    return {"name": name, "center": _centers(shape)[0], "rings": points}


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
