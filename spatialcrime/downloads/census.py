"""A US place by name -> boundaries, measures and commuting of one vintage, as files to import."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import geopandas as gpd
import pandas as pd

from spatialcrime.cities.boundaries import Boundaries
from spatialcrime.cities.city import UNPLACED
from spatialcrime.cities.sources import Sources
from spatialcrime.downloads import acs, geography, interpolation, lodes, web
from spatialcrime.downloads.states import State, split_place
from spatialcrime.errors import InputError

# With this share of a city's ids among the Census's, its areas are census areas.
SAME_AREAS = 0.98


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

    def write_areas(self, folder: Path, report: web.Report) -> Path:
        areas = geography.areas_in(self.place, self.state, self.year, self.level, report)
        if areas.empty:
            raise InputError(f"No {self.level.replace('-', ' ')} lies mostly inside {self.place}. Use its county.")
        areas.drop(columns="NAME").to_file(path := folder / f"Census {self.level}s {self.year}.gpkg")
        return path

    def add_data(
        self, sources: Sources, boundaries: Boundaries, folder: Path, report: web.Report
    ) -> tuple[Sources, list[str]]:
        """With the Census's table and commuting among the files, and what there is to say about them."""
        ids, notes = boundaries.areas["id"], []
        level = "tract" if boundaries.ids.census_ids.str.fullmatch(r"\d{10,11}").all() else self.level
        census: gpd.GeoDataFrame = geography.state_areas(self.state, self.year, level, report)
        own = boundaries.ids.exact(census["GEOID"]) != UNPLACED
        weights = None
        if own.sum() >= SAME_AREAS * len(ids):
            census = census[own]
        else:
            weights = interpolation.shares(census, boundaries.areas)
            census, weights = census[weights.sum(axis=1) > 0], weights[weights.sum(axis=1) > 0]
            if census.empty:
                raise InputError(f"The areas are not in {self.state.name}. Check the state after the place's name.")
            notes.append(
                f"Census figures were shared out by land area from {len(census):,} {level.replace('-', ' ')}s."
            )

        geoids = pd.Index(census["GEOID"])
        table = acs.estimates(self.state, sorted(set(geoids.str[:5])), self.year, level, report).reindex(geoids)
        table = table if weights is None else interpolation.carry_estimates(table, weights).set_axis(ids)
        table.rename_axis(boundaries.id_column).to_csv(table_path := folder / f"ACS {self.year}.csv")
        sources = replace(sources, table=[table_path, *sources.table])
        if sources.commuting:
            return sources, notes

        if (found := lodes.flows(self.state, self.year, report)) is None:
            return sources, [*notes, f"LODES has no commuting data for {self.state.name}."]
        rows, year = lodes.summed(found[0], geography.ID_DIGITS[level]), found[1]
        rows = rows[rows[lodes.ENDS].isin(set(geoids)).any(axis=1)]
        rows = rows if weights is None else interpolation.carry_flows(rows, geoids, weights, ids)
        rows.to_csv(flows_path := folder / f"LODES {year}.csv", index=False)
        notes += [f"Commuting is from {year}, the latest year that {self.state.name} has."] * (year != self.year)
        return replace(sources, commuting=[flows_path]), notes
