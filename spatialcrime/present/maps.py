"""The folium map. Boundaries load once by URL, and each repaint sends only colors and captions."""

import base64
import json
from collections.abc import Mapping
from typing import Any

import folium
import numpy as np
import pandas as pd
import shapely
from branca.element import MacroElement, Template

from spatialcrime.cities.city import City
from spatialcrime.present.layers import Layer
from spatialcrime.present.ties import NO_LINES, Lines

# Outlines may move by this share of a typical area's width.
SIMPLIFICATION = 0.03


def geometry_json(city: City) -> bytes:
    """Boundaries and names only: no figure about crime."""
    shapes = city.areas.geometry.to_numpy()
    shapes = shapely.coverage_simplify(shapes, SIMPLIFICATION * np.sqrt(np.median(shapely.area(shapes))))
    centers = shapely.get_coordinates(shapely.point_on_surface(shapes))
    outlines = shapely.to_geojson(shapely.transform(shapes, lambda points: points.round(5)))
    features = [
        {"type": "Feature", "properties": {"area": area, "label": label}, "geometry": json.loads(outline)}
        for area, (label, outline) in enumerate(zip(city.areas["label"], outlines, strict=True))
    ]
    districts = pd.DataFrame(centers[:, ::-1]).groupby(city.areas["district"]).median().drop(index="", errors="ignore")
    content = {
        "features": features,
        "centers": centers[:, ::-1].round(5).tolist(),
        "districts": [{"name": name, "center": center.tolist()} for name, center in districts.iterrows()],
    }
    return json.dumps(content, separators=(",", ":")).encode()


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
        "selected": selected,
    }


class _Script(MacroElement):
    def __init__(self, code: str) -> None:
        super().__init__()
        self._template = Template("{% macro script(this, kwargs) %}" + code + "{% endmacro %}")


def _literal(value: object) -> str:
    """folium runs its output through Jinja again, and st_folium rewrites names in it. Base64 survives both."""
    encoded = base64.b64encode(json.dumps(value, separators=(",", ":")).encode()).decode()
    return f'JSON.parse(atob("{encoded}"))'
