"""A handout as a GeoPackage: a layer of areas for each view that has a map, its other tables, and its words."""

import re
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from spatialcrime.briefing.drawing.maps import parsed
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.files import scratch_folder
from spatialcrime.views.view import View, boundaries_of

# Later versions draw a warning from the GDAL in older copies of QGIS and ArcGIS.
_OPTIONS = {"VERSION": "1.2"}


def write(handout: Handout) -> bytes:
    layers: dict[str, pd.DataFrame] = {}
    for number, view in enumerate(handout.views, 1):
        if view.maps or any(table.by_area for table in view.tables.values()):
            layers[f"{view.recipe.kind}_{number}"] = _areas(handout.city, view)
        if zones := [zone for state in view.maps.values() for zone in state.get("zones", ())]:
            layers[f"{view.recipe.kind}_{number}_zones"] = _zones(zones)
        for table in view.tables.values():
            if len(table.frame) and not table.by_area:
                layers[f"{view.recipe.kind}_{number}_{table.name}"] = table.frame
    layers["about"] = pd.DataFrame(handout.statements(), columns=["part", "kind", "text"])
    with scratch_folder() as folder:
        path = folder / "briefing.gpkg"
        for name, frame in zip(_names(list(layers)), layers.values(), strict=True):
            frame = frame.set_axis(_names(list(frame)), axis=1).reset_index(drop=True)
            pyogrio.write_dataframe(frame, path, name, dataset_options=_OPTIONS, promote_to_multi=True)
        return path.read_bytes()


def _areas(city: City, view: View) -> gpd.GeoDataFrame:
    geometry, shapes = parsed(view.boundaries.geometry)
    # The city's own boundaries are exact, where those of the map are simplified.
    if geometry["features"] == parsed(boundaries_of(city).geometry)[0]["features"]:
        shapes = city.areas.geometry.to_numpy()
    labels = [feature["properties"]["label"] for feature in geometry["features"]]
    areas = pd.DataFrame({"ID": view.boundaries.ids, "Area": labels})
    for table in view.tables.values():
        if table.by_area:
            areas = areas.join(table.frame[[name for name in table.frame if name not in areas]])
    for number, state in enumerate((state for state in view.maps.values() if state["labels"]), 1):
        prefix = "Map" if len(view.maps) == 1 else f"Map {number}"
        areas[f"{prefix} class"] = [state["labels"][position] for position in state["classes"]]
        areas[f"{prefix} caption"] = state["captions"]
        marks = {area: overlay["label"] for overlay in state["overlays"] for area in overlay["areas"]}
        areas[f"{prefix} outline"] = [marks.get(area, "") for area in areas.index]
    return gpd.GeoDataFrame(areas.assign(Source=view.dated_source), geometry=shapes, crs="EPSG:4326")


def _zones(zones: list[dict[str, Any]]) -> gpd.GeoDataFrame:
    shapes = [_filled(shapely.polygons([shapely.LinearRing(ring) for ring in zone["rings"]])) for zone in zones]
    return gpd.GeoDataFrame({"Zone": [zone["label"] for zone in zones]}, geometry=shapes, crs="EPSG:4326")


def _filled(rings: np.ndarray) -> shapely.Geometry:
    """Those that run clockwise are holes."""
    is_outer = shapely.is_ccw(shapely.get_exterior_ring(rings))
    outer, holes = (
        shapely.union_all(shapely.make_valid(rings[among], method="structure")) for among in (is_outer, ~is_outer)
    )
    return outer.difference(holes)


def _names(titles: list[str]) -> list[str]:
    """Field names as ArcGIS needs them: distinct, starting with a letter, and of letters, digits and underscores."""
    names = ["fid", "geom"]
    for title in titles:
        name = re.sub(r"\W+", "_", str(title).lower().replace("%", " pct ")).strip("_")[:56]
        name = name if name[:1].isalpha() else f"x_{name}"
        names.append(f"{name}_{len(names)}" if name in names else name)
    return names[2:]
