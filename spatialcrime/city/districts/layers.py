"""A city's layers of districts, beats or neighborhoods: from boundary files, the incidents' own columns, or both."""

import re
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.districts.names import (
    PREFIX,
    column_for,
    kind_of,
    matching_column,
    named_in,
    stored_columns,
    with_digits,
)
from spatialcrime.errors import InputError
from spatialcrime.memo import remembered
from spatialcrime.text import listed, squash

USUAL_LAYER = "Districts"
GOOD_PART, MOST_INCIDENTS = 0.25, 0.8


@dataclass(frozen=True, eq=False)
class DistrictLayer:
    districts: gpd.GeoDataFrame
    """name and geometry, in reading order. Only those from a boundary file have a geometry."""
    column: str | None = None
    """The incidents' own."""
    positions: np.ndarray | None = None
    """For each of that column's categories, its district or UNPLACED."""

    @property
    def has_boundaries(self) -> bool:
        return bool(self.districts.geometry.notna().any())

    def stated(self, incidents: pd.DataFrame) -> np.ndarray:
        """The district that each row names, or UNPLACED."""
        if self.positions is None:
            return np.full(len(incidents), UNPLACED)
        return self.positions[incidents[self.column].cat.codes.to_numpy()]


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
def layers_of(city: City) -> dict[str, DistrictLayer]:
    """The boundary files, then the columns that match none. The areas' own names make a layer if they fit no other."""
    rows, layers = city.incidents, {}
    columns = {} if rows is None else {column: named_in(rows, column) for column in stored_columns(rows)}
    columns = {column: names for column, names in columns.items() if len(names)}
    for name, drawn in () if city.districts is None else city.districts.groupby("layer", sort=False):
        districts = _in_order(drawn[["name", "geometry"]])
        column, renamed = matching_column(city, districts, columns)
        layers[str(name)] = DistrictLayer(districts)
        if column:
            layers[str(name)] = _with_column(city, districts, column, columns.pop(column), renamed)
    own = pd.Index([] if layers else city.areas["district"].unique(), dtype=str).drop("", errors="ignore")
    for column, names in columns.items():
        # Incidents that were stored without their column still give their names to the areas.
        is_same = names.isin(own).mean() > 0.5 or own.isin(names).sum() > len(own) / 2
        if not is_same and not _reaches_most(city, column):
            continue
        known, own = (own, own[:0]) if is_same else (own[:0], own)
        layers[_unused(column.removeprefix(PREFIX), layers)] = _with_column(city, _undrawn(known), column, names, {})
    if len(own):
        layers[_unused(USUAL_LAYER, layers)] = DistrictLayer(_in_order(_undrawn(own)))
    return layers


def district_layers(city: City) -> dict[str, gpd.GeoDataFrame]:
    return {name: layer.districts for name, layer in layers_of(city).items()}


def name_layer(city: City, wanted: str | None) -> str:
    """A layer's name in its own spelling, from that or from its column's heading. The first, if none is wanted."""
    if not (layers := layers_of(city)):
        raise InputError(f"{city.name} has no districts. Add their boundaries on the Cities page, under Update.")
    found = [name for name in layers if not wanted or squash(name) == squash(wanted)]
    if wanted and (kind := kind_of(wanted) or kind_of(squash(wanted).removesuffix("s"))):
        found += [name for name, layer in layers.items() if layer.column == column_for(kind)]
    if not found:
        raise InputError(f'{city.name} has no layer of districts called "{wanted}". It has: {listed(layers)}.')
    return found[0]


def command_layer(city: City, wanted: str | None = None) -> str:
    """As `name_layer`, but by default the districts that commanders have: a file's, or else the police's own column."""
    police = [column_for(kind) for kind in ("District", "Precinct", "Division")]
    found = (name for name, layer in layers_of(city).items() if layer.has_boundaries or layer.column in police)
    return name_layer(city, wanted or next(found, None))


def _reaches_most(city: City, column: str) -> bool:
    """False for a column that only a few later files have, from which the other incidents' districts cannot be told."""
    assert city.incidents is not None
    rows = city.incidents
    source, area = rows["source"].cat.codes.to_numpy(), rows["area"].to_numpy() - UNPLACED
    is_named = (rows[column] != "").to_numpy()
    has_column, has_landmark = (np.bincount(key, is_named)[key] > 0 for key in (source, area))
    return bool((has_column | has_landmark).mean() >= MOST_INCIDENTS)


def _with_column(
    city: City, districts: gpd.GeoDataFrame, column: str, names: pd.Index, renamed: dict[str, str]
) -> DistrictLayer:
    """Every name in the column has a row: the one that it is `renamed` to, or its own."""
    assert city.incidents is not None
    called = pd.Series([renamed.get(name, name) for name in names], names)
    districts = _in_order(pd.concat([districts, _undrawn(called[~called.isin(districts["name"])])]))
    positions = pd.Index(districts["name"]).get_indexer(called.reindex(city.incidents[column].cat.categories))
    return DistrictLayer(districts, column, positions)


def _undrawn(names: pd.Index | pd.Series) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame({"name": pd.array(names, str)}, geometry=[None] * len(names), crs="EPSG:4326")


def _unused(name: str, layers: dict[str, DistrictLayer]) -> str:
    return f"{name} (as recorded)" if name in layers else name


def _in_order(districts: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A sort key, so that Ward 2 comes before Ward 10, and First District before Fifth."""

    def padded(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), with_digits(name))

    return districts.sort_values("name", key=lambda names: names.map(padded), ignore_index=True)
