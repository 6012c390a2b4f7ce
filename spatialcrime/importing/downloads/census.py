"""A US place by name -> boundaries, measures and commuting of one vintage, carried over to a city's own areas."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse

from spatialcrime.city.city import UNPLACED
from spatialcrime.errors import DownloadError, InputError
from spatialcrime.importing.downloads import acs, geography, lodes, tiger, web
from spatialcrime.importing.downloads.acs import MEDIANS, POPULATION
from spatialcrime.importing.downloads.geography import State, split_place
from spatialcrime.importing.downloads.lodes import COUNTS, ENDS
from spatialcrime.importing.geography.boundaries import Boundaries
from spatialcrime.importing.sources import Sources
from spatialcrime.text import joined, plural

# With this share of a city's ids among the Census's, its areas are census areas.
SAME_AREAS = 0.98

OUTSIDE = "outside"
# Two agencies draw the same street a little differently.
SLIVER = 0.01
_NO_COMMUTING = "The city has no commuting; an update with its Census place tries again."


@dataclass(frozen=True)
class CensusOrder:
    place: str
    state: State
    year: int
    level: str

    @classmethod
    def of(cls, sources: Sources) -> CensusOrder:
        year, level = sources.year or geography.USUAL_YEAR, sources.level or next(iter(geography.LEVELS))
        if not geography.FIRST_YEAR <= year < date.today().year:
            raise InputError(f"The census year must be from {geography.FIRST_YEAR} to a year that has been published.")
        if level not in geography.LEVELS:
            raise InputError(f'There is no census level "{level}". Choose from: {", ".join(geography.LEVELS)}.')
        acs.check_available(year)
        return cls(*split_place(sources.census or ""), year, level)

    def write_areas(self, folder: Path, report: web.StatusCallback) -> tuple[Path, str]:
        """The file, and a sentence on what the name was taken to mean."""
        places = geography.find_place(self.place, self.state, self.year, report)
        areas = geography.areas_in(places, geography.state_areas(self.state, self.year, self.level, report))
        if areas.empty:
            raise InputError(f"No {self.level.replace('-', ' ')} lies mostly inside {self.place}. Use its county.")
        areas.drop(columns="NAME").to_file(path := folder / f"Census {self.level}s {self.year}.gpkg")
        names = joined(places["NAME"].tolist())
        return (
            path,
            f"The areas are the {plural(len(areas), self.level.replace('-', ' '))} of {names}, {self.state.name}.",
        )

    def add_data(
        self,
        sources: Sources,
        boundaries: Boundaries,
        folder: Path,
        report: web.StatusCallback,
        stored: Collection[str] = (),
    ) -> tuple[Sources, list[str]]:
        """The sources with the Census's files among them, and what there is to say about those.

        Streets and water that are given, or already `stored`, are not replaced.
        """
        ids, notes = boundaries.areas["id"], []
        level = "tract" if boundaries.ids.census_ids.str.fullmatch(r"\d{10,11}").all() else self.level
        census: gpd.GeoDataFrame = geography.state_areas(self.state, self.year, level, report)
        whole_state = census["GEOID"]
        own = boundaries.ids.exact(census["GEOID"]) != UNPLACED
        weights = None
        if own.sum() >= SAME_AREAS * len(ids):
            census = census[own]
        else:
            weights = shares(census, boundaries.areas)
            census, weights = census[weights.sum(axis=1) > 0], weights[weights.sum(axis=1) > 0]
            if census.empty:
                raise InputError(f"The areas are not in {self.state.name}. Check the state after the place's name.")
            notes.append(
                f"Census figures were shared out by land area from {len(census):,} {level.replace('-', ' ')}s."
            )

        geoids = pd.Index(census["GEOID"])
        counties = sorted(set(geoids.str[:5]))
        table = acs.estimates(self.state, counties, self.year, level, report).reindex(geoids)
        table = table if weights is None else carry_estimates(table, weights).set_axis(ids)
        table.rename_axis(boundaries.id_column).to_csv(table_path := folder / f"ACS {self.year}.csv")
        sources = replace(sources, table=[table_path, *sources.table])
        lacking = [field for field in tiger.LAYERS if field not in stored and not getattr(sources, field)]
        sources, failures = tiger.with_roads_and_water(sources, lacking, counties, self.year, report)
        notes += failures
        if sources.commuting:
            return sources, notes

        try:
            rows, year = lodes.flows(self.state, self.year, report)
        except DownloadError as error:
            return sources, [*notes, f"{_NO_COMMUTING} {error}"]
        rows = lodes.on_areas(rows, whole_state)
        rows = rows[rows[ENDS].isin(set(geoids)).any(axis=1)]
        rows = rows if weights is None or rows.empty else carry_flows(rows, geoids, weights, ids)
        if not (rows[ENDS].isin({*geoids, *ids}).all(axis=1) & (rows[ENDS[0]] != rows[ENDS[1]])).any():
            return sources, [*notes, f"{_NO_COMMUTING} LODES has nobody who commutes between two of these areas."]
        rows.to_csv(flows_path := folder / f"LODES {year}.csv", index=False)
        if year != self.year:
            notes.append(f"Commuting is from {year}, the latest year that {self.state.name} has.")
        return replace(sources, commuting=[flows_path]), notes


def shares(census: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> sparse.csr_array:
    """People are taken to be spread evenly within a census area.

    Of each census area (a row), the share that lies in each of the city's areas (a column).
    """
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
    """The flows in whole commuters. Those from elsewhere, or lost in rounding, come from OUTSIDE, so jobs add up."""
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
