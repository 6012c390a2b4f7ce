"""Layers of districts, beats or neighborhoods, and the areas that belong to each."""

import re
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.cities.city import UNPLACED, City
from spatialcrime.cities.locating import Locator
from spatialcrime.cities.sheet import listed, squash
from spatialcrime.errors import InputError
from spatialcrime.memo import remembered

USUAL_LAYER = "Districts"
SLIVER, GOOD_PART = 0.05, 0.25
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def layer_name(path: Path) -> str:
    words = re.sub(r"[\s_-]+", " ", path.stem.removesuffix(".shp")).strip()
    return words[:1].upper() + words[1:] or USUAL_LAYER


def check_layer(name: str, districts: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> None:
    outlines, names = districts.geometry.to_numpy(), districts["name"]
    # A point inside each, since a neighboring city's districts touch the areas too.
    pairs = ((areas, districts), (districts, areas))
    if not any(these.sindex.query(those.representative_point(), "intersects").size for these, those in pairs):
        raise InputError(f"The districts in {name} do not overlap the areas.")
    one, other = shapely.STRtree(outlines).query(outlines, "intersects")
    one, other = one[one != other], other[one != other]
    inside = shapely.area(shapely.intersection(outlines[one], outlines[other])) / shapely.area(outlines[one])
    if len(inside) and inside.max() > GOOD_PART:
        worst = inside.argmax()
        raise InputError(
            f"In {name}, {inside[worst]:.0%} of {names[one[worst]]} is also in {names[other[worst]]}. "
            "A place can be in one district of a layer. Save overlapping ones as separate files."
        )


@remembered
def district_layers(city: City) -> dict[str, gpd.GeoDataFrame]:
    """name and geometry, in reading order. Without boundary files, the areas' own district names make one layer."""
    districts = city.districts
    if districts is None:
        named = city.areas[city.areas["district"] != ""]
        districts = named.dissolve("district").reset_index(names="name").assign(layer=USUAL_LAYER)
    return {
        str(layer): rows[["name", "geometry"]].sort_values("name", key=_numbers_in_order, ignore_index=True)
        for layer, rows in districts.groupby("layer", sort=False)
    }


def name_layer(city: City, wanted: str | None) -> str:
    """In its own spelling. The first, if none is wanted."""
    if not (layers := list(district_layers(city))):
        raise InputError(f"{city.name} has no districts. Add their boundaries on the Cities page, under Update.")
    found = [layer for layer in layers if not wanted or squash(layer) == squash(wanted)]
    if not found:
        raise InputError(f'{city.name} has no layer of districts called "{wanted}". It has: {listed(layers)}.')
    return found[0]


@remembered
def land_shares(city: City, layer: str) -> np.ndarray:
    """How much of each area, a row, lies in each district."""
    districts = district_layers(city)[layer]
    if city.districts is None:
        return (city.areas["district"].to_numpy()[:, None] == districts["name"].to_numpy()).astype(float)
    return _shares(city.areas.geometry.to_numpy(), districts)


def main_districts(shares: np.ndarray) -> np.ndarray:
    """The district that holds most of each area, or UNPLACED if the layer holds only a little of it."""
    return np.where(shares.sum(axis=1) >= GOOD_PART, shares.argmax(axis=1), UNPLACED)


def by_overlap(shapes: np.ndarray, districts: gpd.GeoDataFrame) -> pd.Series:
    """The name of each shape's main district, or a blank."""
    return pd.Series(np.append(districts["name"], "")[main_districts(_shares(shapes, districts))], dtype=str)


@remembered
def as_areas(city: City, layer: str) -> City:
    """The city with the districts for its areas. In an area that they divide, an incident goes by its own point."""
    assert city.incidents is not None
    districts, shares = district_layers(city)[layer], land_shares(city, layer)
    area = city.incidents["area"].to_numpy()
    found = np.append(main_districts(shares), UNPLACED)[area]
    longitude, latitude = (city.incidents[axis].to_numpy() for axis in ("longitude", "latitude"))
    rows = np.flatnonzero(np.append(shares.max(axis=1) < 1, False)[area] & np.isfinite(longitude))
    found[rows] = Locator(districts)(longitude[rows], latitude[rows])
    areas = districts.assign(id=districts["name"], label=districts["name"])
    return replace(city, areas=areas, incidents=city.incidents.assign(area=found))


def _shares(shapes: np.ndarray, districts: gpd.GeoDataFrame) -> np.ndarray:
    outlines = districts.geometry.to_numpy()
    area, district = shapely.STRtree(outlines).query(shapes, "intersects")
    shapely.prepare(outlines)
    crossing = ~shapely.contains_properly(outlines[district], shapes[area])
    shares = np.zeros((len(shapes), len(outlines)))
    shares[area, district] = 1
    area, district = area[crossing], district[crossing]
    shares[area, district] = shapely.area(shapely.intersection(shapes[area], outlines[district])) / shapely.area(
        shapes[area]
    )
    # Two maps never draw one street in quite the same place.
    is_covered = shares.sum(axis=1, keepdims=True) > 1 - SLIVER
    shares[shares < np.minimum(SLIVER, GOOD_PART * shapely.area(outlines) / shapely.area(shapes)[:, None])] = 0
    return shares / np.where(is_covered, shares.sum(axis=1, keepdims=True).clip(min=1e-300), 1)


def _numbers_in_order(names: pd.Series) -> pd.Series:
    """So that Ward 2 comes before Ward 10, and First District before Fifth."""
    numbered = names.str.casefold().replace({rf"\b{word}\b": str(n) for n, word in enumerate(_ORDINALS, 1)}, regex=True)
    return numbered.map(lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))
