"""Which district each incident is in, and how each area divides among the districts."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy
import shapely

from spatialcrime.city.city import UNPLACED, City, Span
from spatialcrime.city.coverage import within
from spatialcrime.city.districts.layers import GOOD_PART, DistrictLayer, layers_of
from spatialcrime.city.districts.names import crossed
from spatialcrime.city.locating import Locator
from spatialcrime.city.records import PILE
from spatialcrime.memo import remembered
from spatialcrime.privacy.records import is_sensitive

SLIVER = 0.05
# With this many incidents in a period, an area divides as they do, and not as those of the whole record.
FEWEST_IN_PERIOD = 10
# An area is in no district if the column is blank for this many of its incidents, and for this share of them.
FEWEST_BLANK, MOSTLY_BLANK = 5, 0.9
MOST_LANDMARKS = 100_000


@remembered
def as_areas(city: City, name: str) -> City:
    """The city with the districts for its areas. An incident goes by its own column, then its point, then its area."""
    assert city.incidents is not None
    layer, rows, shares = layers_of(city)[name], city.incidents, area_shares(city, name)
    found = layer.stated(rows)
    unnamed = np.flatnonzero(found == UNPLACED)
    rest = rows.iloc[unnamed]
    found[unnamed] = np.append(main_districts(shares), UNPLACED)[rest["area"]]
    # An excluded point is not where the incident happened.
    has_point = (rest["longitude"].notna() & (rest.get("outcome") != PILE)).to_numpy()
    unnamed, rest = unnamed[has_point], rest[has_point]
    if len(rest) and layer.has_boundaries:
        drawn = layer.districts.dropna(subset="geometry")
        located = np.append(drawn.index, UNPLACED)[Locator(drawn)(*rest[["longitude", "latitude"]].to_numpy().T)]
        is_covered = np.append(shares.sum(axis=1) > 1 - SLIVER, False)[rest["area"]]
        found[unnamed] = np.where((located == UNPLACED) & is_covered, found[unnamed], located)
    elif len(rest) and len(known := landmarks(city, name)):
        nearest = _nearest_in_area(known, rest)
        found[unnamed] = np.where((nearest == UNPLACED) | (found[unnamed] == UNPLACED), found[unnamed], nearest)
    areas = layer.districts.assign(id=layer.districts["name"], label=layer.districts["name"])
    return replace(city, areas=areas, incidents=rows.assign(area=found))


@remembered
def area_shares(city: City, name: str, spans: tuple[Span, ...] = ()) -> np.ndarray:
    """How much of each area, a row, is in each district: of its land or, without boundaries, of its incidents.

    Districts get redrawn, so the incidents are those of the `spans` where there are enough.
    """
    layer = layers_of(city)[name]
    if layer.has_boundaries:
        return area_shares(city, name) if spans else _by_land(city.areas.geometry.to_numpy(), layer.districts)
    own = (city.areas["district"].to_numpy()[:, None] == layer.districts["name"].to_numpy()).astype(float)
    return _by_incidents(city, layer, own, spans) if layer.column else own


def main_districts(shares: np.ndarray) -> np.ndarray:
    """The district that holds most of each area, or UNPLACED if the layer holds only a little of it."""
    return np.where(shares.sum(axis=1) >= GOOD_PART, shares.argmax(axis=1), UNPLACED)


def landmarks(city: City, name: str) -> pd.DataFrame:
    """area, district, longitude and latitude, of the latest incidents that have a point and name their district."""
    assert city.incidents is not None
    rows, stated = city.incidents, layers_of(city)[name].stated(city.incidents)
    known = np.flatnonzero((stated != UNPLACED) & (rows["area"] != UNPLACED) & rows["longitude"].notna())
    if len(known) > MOST_LANDMARKS:
        times = rows["time"].to_numpy().view(np.int64)[known]
        known = known[np.argpartition(times, -MOST_LANDMARKS)[-MOST_LANDMARKS:]]
    return rows[["area", "longitude", "latitude"]].iloc[known].assign(district=stated[known])


def _nearest_in_area(known: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """The district of the nearest known incident in each row's own area, or UNPLACED if it has none."""
    # No two points of a city are a thousand degrees apart, so the third axis keeps the areas apart.
    scale = np.array([np.cos(np.radians(known["latitude"].mean())), 1, 1000])
    these, those = (side[["longitude", "latitude", "area"]].to_numpy() * scale for side in (known, rows))
    nearest = scipy.spatial.KDTree(these, balanced_tree=False).query(those, distance_upper_bound=999)[1]
    return np.append(known["district"], UNPLACED)[nearest]


def _by_incidents(city: City, layer: DistrictLayer, own: np.ndarray, spans: tuple[Span, ...]) -> np.ndarray:
    """Sensitive incidents would show in the shares, so they only name an area that has no others."""
    assert city.incidents is not None
    rows = city.incidents
    area, stated = rows["area"].to_numpy(), layer.stated(rows)
    public = np.where(is_sensitive(rows, city.sensitive_types), UNPLACED, area)
    votes, every_vote = crossed(public, stated, own.shape), crossed(area, stated, own.shape)
    if spans:
        lately = crossed(np.where(within(rows["time"].to_numpy(), spans), public, UNPLACED), stated, own.shape)
        votes = np.where(lately.sum(axis=1, keepdims=True) >= FEWEST_IN_PERIOD, lately, votes)
    is_first = np.arange(own.shape[1]) == every_vote.argmax(axis=1)[:, None]
    for fallback in (own, is_first & (every_vote > 0)):
        votes = np.where(votes.any(axis=1, keepdims=True), votes, fallback)
    if not (named := np.flatnonzero(votes.any(axis=1))).size:
        return votes

    votes = np.where(
        votes < np.minimum(SLIVER * votes.sum(axis=1, keepdims=True), GOOD_PART * votes.sum(axis=0)), 0, votes
    )
    shares = votes / votes.sum(axis=1, keepdims=True).clip(min=1)
    if len(named) < len(shares):
        centers, empty = shapely.centroid(city.areas.geometry.to_numpy()), np.flatnonzero(~votes.any(axis=1))
        nearest = named[shapely.STRtree(centers[named]).nearest(centers[empty])]
        shares[empty, shares[nearest].argmax(axis=1)] = 1
    # A file without the column says nothing about where the layer ends.
    source = rows["source"].cat.codes.to_numpy()
    is_blank = (stated == UNPLACED) & (np.bincount(source, stated != UNPLACED) > 0)[source]
    blanks, stating = (
        np.bincount(public[among] - UNPLACED, minlength=len(shares) + 1)[1:] for among in (is_blank, stated != UNPLACED)
    )
    shares[blanks >= np.maximum(FEWEST_BLANK, MOSTLY_BLANK * (blanks + stating))] = 0
    return shares


def _by_land(shapes: np.ndarray, districts: gpd.GeoDataFrame) -> np.ndarray:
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
