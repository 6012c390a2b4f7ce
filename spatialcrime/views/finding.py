"""An area, a district or a street, found by name and shown on a map."""

import json
from typing import Any

import numpy as np
import shapely

from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.memo import remembered
from spatialcrime.views.maps import bounds_around, land_of
from spatialcrime.views.streets import street_lines
from spatialcrime.views.view import boundaries_of

AREA, DISTRICT, STREET = "area", "district", "street"


@remembered
def findable(city: City) -> dict[str, str]:
    """KIND:NAME -> what is listed. An area is also found by its designation."""
    found: dict[str, str] = {}
    for layer, districts in district_layers(city).items():
        found |= {f"{DISTRICT}:{layer}:{name}": f"{name} · {layer}" for name in districts["name"]}
    if city.streets is not None:
        found |= {f"{STREET}:{name}": f"{name} · street" for name in sorted(set(city.streets["name"]) - {""})}
    areas = city.areas[["id", "label", "designation"]].to_numpy()
    return {f"{AREA}:{id}": " · ".join(dict.fromkeys(names)) for id, *names in areas} | found


def with_found(city: City, state: dict[str, Any], key: str | None) -> dict[str, Any]:
    """The map zoomed to a key of `findable`, with a district outlined or a street traced."""
    kind, _, name = key.partition(":") if key and key in findable(city) else ("", "", "")
    if kind == AREA:
        return state | {
            "bounds": bounds_around(
                shapely.get_coordinates(land_of(city, city.areas.geometry[city.row_of(name)])), 0.01
            )
        }
    if kind == STREET:
        lines = street_lines(city, name)
        return state | {"traced": lines, "bounds": bounds_around(np.concatenate(lines)[:, ::-1])}
    for layer in district_layers(city) if kind == DISTRICT else ():
        if name.startswith(f"{layer}:"):
            return on_district(city, state, layer, name.removeprefix(f"{layer}:"))
    return state


def on_district(city: City, state: dict[str, Any], layer: str, name: str) -> dict[str, Any]:
    """The map zoomed to one district, with the rest veiled. One without land leaves it as it is."""
    if (rings := _outlines(city).get((layer, name))) is None:
        return state
    land = land_of(city, shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings]))
    return state | {"districtLayer": layer, "district": name, "bounds": bounds_around(shapely.get_coordinates(land))}


@remembered
def _outlines(city: City) -> dict[tuple[str, str], list[Any]]:
    layers = json.loads(boundaries_of(city).geometry)["layers"]
    return {(layer["name"], district["name"]): district["rings"] for layer in layers for district in layer["districts"]}
