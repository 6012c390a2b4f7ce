"""The folium map. Boundaries load once by URL, and each repaint sends only colors and captions."""

import base64
import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import folium
import numpy as np
import pandas as pd
import shapely
from branca.element import MacroElement, Template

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


def base_map(scripts: list[str], styles: list[str], geometry_url: str, basemap: str | None, group: str) -> folium.Map:
    """Maps that share a `group` pan and zoom together."""
    base = folium.Map(tiles=None, prefer_canvas=True, zoom_snap=0.1, attribution_control=False)
    # folium's own lists point at CDNs, and one that cannot be reached blanks the map.
    base.glyphicons_css = ""
    base.default_js, base.default_css = [(url, url) for url in scripts], [(url, url) for url in styles]
    settings = _literal({"url": geometry_url, "basemap": basemap, "group": group})
    _Script("window.areaMap = createAreaMap({{ this._parent.get_name() }}, " + settings + ");").add_to(base)
    return base


def paint(state: dict[str, Any]) -> folium.FeatureGroup:
    group = folium.FeatureGroup()
    _Script(f"window.areaMap.paint({_literal(state)});").add_to(group)
    return group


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


class _Script(MacroElement):
    def __init__(self, code: str) -> None:
        super().__init__()
        self._template = Template("{% macro script(this, kwargs) %}" + code + "{% endmacro %}")


def _literal(value: object) -> str:
    """folium runs its output through Jinja again, and st_folium rewrites names in it. Base64 survives both."""
    encoded = base64.b64encode(json.dumps(value, separators=(",", ":")).encode()).decode()
    return f'JSON.parse(atob("{encoded}"))'
