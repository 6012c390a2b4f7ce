"""Outlines for districts that have no boundary file, traced from the areas and from where their incidents lie."""

import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.districts.layers import layers_of
from spatialcrime.city.districts.shares import area_shares, landmarks, main_districts

# An area is divided if a second district has this share of its incidents, or has this share of its own there.
# Smaller shares mostly lie along a street that is the border.
OF_AREA, OF_DISTRICT = 0.25, 0.12
# The incidents of such an area are gathered on a grid of about this many cells a side.
CELLS_ACROSS = 5
# In degrees, about a centimeter. It closes the cracks that rounding leaves between cut shapes.
HAIRLINE = 1e-7


def outlines_of(city: City, name: str, shapes: np.ndarray) -> np.ndarray:
    """A shape for each district, or None if it has no land. `shapes` are the areas' own, as they will be drawn."""
    layer = layers_of(city)[name]
    if layer.has_boundaries:
        return layer.districts.geometry.to_numpy()
    shares = area_shares(city, name)
    parts, owners = shapes, main_districts(shares)
    if layer.column and len(sites := _sites(landmarks(city, name), shares, shapely.bounds(shapes))):
        pieces = _divided(shapes, sites)
        owners[pieces["area"]] = UNPLACED
        parts, owners = np.append(parts, pieces["shape"]), np.append(owners, pieces["district"])
    merged = [shapely.union_all(parts[owners == district]) for district in range(len(layer.districts))]
    return np.array([shape if shape.area > 0 else None for shape in merged])


def _sites(known: pd.DataFrame, shares: np.ndarray, bounds: np.ndarray) -> pd.DataFrame:
    """In the areas to divide, the middle of each district's incidents in each cell where it leads."""
    area, district = known["area"].to_numpy(), known["district"].to_numpy()
    is_large = (shares >= OF_AREA) | ((shares > 0) & (shares >= OF_DISTRICT * shares.sum(axis=0)))
    known = known[((shares > 0) & (is_large.sum(axis=1, keepdims=True) > 1))[area, district]]
    size = (bounds[:, 2:] - bounds[:, :2])[known["area"]] / CELLS_ACROSS
    cells = np.floor(known[["longitude", "latitude"]].to_numpy() / size) @ [1, 2**24]
    groups = known.assign(cell=cells).groupby(["area", "cell", "district"], as_index=False)
    sites = groups.agg(longitude=("longitude", "mean"), latitude=("latitude", "mean"), size=("area", "size"))
    sites = sites.sort_values("size", ascending=False, kind="stable")
    sites = sites[~sites.duplicated(["area", "cell"]) | ~sites.duplicated(["area", "district"])]
    sites = sites.round({"longitude": 6, "latitude": 6}).drop_duplicates(["area", "longitude", "latitude"])
    return sites[sites.groupby("area")["district"].transform("nunique") > 1].sort_values(["area", "district"])


def _divided(shapes: np.ndarray, sites: pd.DataFrame) -> pd.DataFrame:
    """area, district and shape: the part of each area that is nearest to one district's sites."""
    position, areas = pd.factorize(sites["area"])
    points = shapely.multipoints(sites[["longitude", "latitude"]].to_numpy(), indices=position)
    cells = shapely.get_parts(shapely.voronoi_polygons(points, extend_to=shapes[areas], ordered=True))
    is_first = ~sites.duplicated(["area", "district"]).to_numpy()
    regions = shapely.union_all(shapely.geometrycollections(cells, indices=is_first.cumsum() - 1)[:, None], axis=1)
    pieces = sites.loc[is_first, ["area", "district"]]
    # A cut leaves its ends a hair off the area's border, which would show as a crack in the district.
    cut = shapely.intersection(regions, shapes[pieces["area"]])
    return pieces.assign(shape=shapely.buffer(cut, HAIRLINE, join_style="mitre"))
