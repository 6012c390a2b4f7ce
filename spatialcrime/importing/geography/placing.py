"""Rows with coordinates or an area column -> the area that each belongs to."""

import re
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyproj import CRS

from spatialcrime.city.city import UNPLACED
from spatialcrime.city.districts.names import kind_of
from spatialcrime.city.locating import Locator
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import Boundaries
from spatialcrime.importing.geography.coordinates import Coordinates, find_system, parse_crs, read_coordinates
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import listed, percent, squash

SAMPLE_ROWS = 2000
# The share of rows in which a column has to agree with the coordinates, and one that is named like an area id.
AGREEING, AGREEING_BY_NAME = 0.9, 0.5
_AREA_NAMES = r".*(geoid|geocode|fips|tract|block|beat|lsoa).*|bg|area(id|code)?"


@dataclass(frozen=True)
class Placement:
    area: np.ndarray
    longitude: np.ndarray
    latitude: np.ndarray
    has_location: np.ndarray
    notes: list[str]
    """Empty if the rows say nothing about where they are."""


class Placer:
    """Places rows for all the files of one import, on any thread."""

    def __init__(self, boundaries: Boundaries, sources: Sources) -> None:
        self.boundaries, self.sources, self.locate = boundaries, sources, Locator(boundaries.areas)
        self._given, self._lock = parse_crs(sources.crs), threading.Lock()
        self.found_systems: list[str] = []
        self.columns_seen: set[str] = set()

    def place(self, sheet: Sheet, by_coordinates: bool) -> Placement:
        """The file's own area column wins where it matches the boundaries, unless `by_coordinates`."""
        points, notes = read_coordinates(sheet, self.sources), []
        self.columns_seen.update(sheet.columns)
        longitude = latitude = np.full(len(sheet.cells), np.nan)
        if points:
            system = self._system(sheet.name, points) if points.projected else None
            longitude, latitude = points.in_degrees(system) if system else (points.x, points.y)
            notes.append(
                f"Coordinates are from {' and '.join(points.columns)}{f', in {system.name}' if system else ''}."
            )
        area, has_location = self.locate(longitude, latitude), np.isfinite(longitude)

        if found := None if by_coordinates else self._area_column(sheet, area):
            column, own = found
            both = (own != UNPLACED) & (area != UNPLACED)
            notes.append(f"Areas are from {column}, where it matches the boundaries.")
            if (differs := (own != area)[both]).any():
                notes[-1] += (
                    f" It disagrees with the coordinates in {percent(differs.mean())} of rows. To ignore it, "
                    "choose to place incidents by their coordinates alone."
                )
            area, has_location = np.where(own == UNPLACED, area, own), has_location | (sheet[column] != "").to_numpy()
        return Placement(area.astype("int32"), longitude, latitude, has_location, notes)

    def _system(self, name: str, points: Coordinates) -> CRS:
        if self._given:
            return self._given
        with self._lock:
            for system in (self.boundaries.crs, *map(CRS, self.found_systems)):
                if self.locate.in_reach(*points.sample().in_degrees(system)).mean() > 0.5:
                    return system
            self.found_systems.append(find_system(name, points, self.locate))
            return CRS(self.found_systems[-1])

    def _area_column(self, sheet: Sheet, located: np.ndarray) -> tuple[str, np.ndarray] | None:
        """Ward and beat numbers can match area ids by accident, so a column must mostly agree with the coordinates."""
        names, ids = [*self.sources.id, self.boundaries.id_column], self.boundaries.ids
        given, scores = [re.escape(squash(name)) for name in names if squash(name) != "id"], {}
        likely = sheet.matching(*given, _AREA_NAMES)
        # Any column of districts may be the areas under another name, which only coordinates can show.
        possible = [c for c in sheet.columns if kind_of(c) and c not in likely] if (located != UNPLACED).any() else []
        for column in [*likely, *possible]:
            spread = sheet.cells[column].iloc[:: max(len(located) // SAMPLE_ROWS, 1)]
            if (spread != "").mean() > 0.5 and (ids.containing(spread) == UNPLACED).all():
                continue
            codes, distinct = pd.factorize(sheet.cells[column])
            # Sampled by value, so that the order of the rows cannot change the choice.
            sampled = distinct.argsort()[:: max(len(distinct) // SAMPLE_ROWS, 1)]
            text = pd.Series(distinct[sampled]).str.strip()
            areas = np.full(len(distinct), UNPLACED - 1)
            areas[sampled] = np.where(text == "", UNPLACED - 1, ids.containing(text))
            own, found = areas[codes][areas[codes] >= UNPLACED], located[areas[codes] >= UNPLACED]
            if len(own):
                checkable = found != UNPLACED
                scores[column] = (own == found)[checkable].mean() if checkable.any() else (own != UNPLACED).mean()
        fitting = [c for c in scores if scores[c] >= (AGREEING_BY_NAME if c in likely else AGREEING)]
        best = max(fitting, key=lambda column: scores[column], default=None)
        return (best, ids.containing(sheet[best])) if best else None


def check_placed(name: str, columns: list[str], says_where: bool, area: np.ndarray, has_location: np.ndarray) -> None:
    if not says_where:
        raise InputError(
            f"{name} has no latitude and longitude, no X and Y, and no column of area ids. Name them. "
            f"Its columns are: {listed(columns, 30)}.",
            "x",
            "y",
            "id",
        )
    if (area != UNPLACED).sum() <= 0.01 * has_location.sum():
        raise InputError(
            f"Hardly any row of {name} lies inside the boundaries. Check that both files are of the same "
            "city, that latitude and longitude are not swapped, and that the coordinate system is right.",
            "crs",
        )
