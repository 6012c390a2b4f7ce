"""Census figures carried over to a department's own areas, taking people to be spread evenly within a census area."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse

from spatialcrime.downloads.acs import MEDIANS, POPULATION
from spatialcrime.downloads.lodes import COUNTS, ENDS

OUTSIDE = "outside"
# Two agencies draw the same street a little differently.
SLIVER = 0.01


def shares(census: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> sparse.csr_array:
    """Of each census area (a row), the share that lies in each of the city's areas (a column)."""
    theirs, ours = census.geometry.to_numpy(), areas.geometry.to_numpy()
    column, row = shapely.STRtree(theirs).query(ours, "intersects")
    overlap = shapely.area(shapely.intersection(theirs[row], ours[column]))
    share = overlap / shapely.area(theirs)[row]
    share[(share < SLIVER) & (overlap < SLIVER * shapely.area(ours)[column])] = 0
    inside = np.bincount(row, share, len(theirs))[row]
    share = np.where(inside > 1 - 5 * SLIVER, share / inside.clip(min=1e-12), share)
    return sparse.csr_array((share, (row, column)), shape=(len(theirs), len(ours)))


def carry_estimates(table: pd.DataFrame, weights: sparse.csr_array) -> pd.DataFrame:
    """Counts are shared out. A median becomes the mean of the known ones, weighted by residents."""
    sizes = pd.DataFrame(1.0, table.index, table.columns)
    sizes[MEDIANS] = table[[POPULATION] * len(MEDIANS)].to_numpy()
    sums, known = (weights.T @ values.fillna(0).to_numpy() for values in (table * sizes, sizes.where(table.notna())))
    carried = pd.DataFrame(np.where(known > 0, sums, np.nan), columns=table.columns)
    carried[MEDIANS] /= pd.DataFrame(known, columns=table.columns)[MEDIANS]
    return carried.round(2)


def carry_flows(rows: pd.DataFrame, census_ids: pd.Index, weights: sparse.csr_array, ids: pd.Series) -> pd.DataFrame:
    """In whole commuters. Those from elsewhere, and those lost in rounding, come from OUTSIDE, so jobs add up."""
    home, work = (census_ids.get_indexer(rows[end]) for end in ENDS)
    both, columns = (home >= 0) & (work >= 0), {}
    for name in COUNTS:
        people = rows[name].to_numpy(float)
        between = sparse.coo_array((people[both], (home[both], work[both])), shape=(len(census_ids),) * 2)
        carried = (weights.T @ between @ weights).tocoo()
        found = pd.Series(carried.data.round(), pd.MultiIndex.from_arrays([carried.row, carried.col]))
        jobs = weights.T @ np.bincount(work[work >= 0], people[work >= 0], len(census_ids))
        rest = (jobs - np.bincount(carried.col, found, len(ids))).round().clip(min=0)
        elsewhere = pd.Series(rest, pd.MultiIndex.from_product([[len(ids)], range(len(ids))]))
        columns[name] = pd.concat([found[found > 0], elsewhere])
    table, names = pd.DataFrame(columns).fillna(0).astype(int), np.append(ids, OUTSIDE)
    return table.assign(**{end: names[table.index.get_level_values(n)] for n, end in enumerate(ENDS)})
