"""A city: areas, what is known about them, and the crime in them."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from spatialcrime.filters import NO_FILTER, Filter

Span = tuple[date, date]
"""First and last day, both included."""
UNPLACED = -1
BY_TIME, BY_DAY, BY_MONTH = np.arange(3, dtype="int8")
"""An incident's precision. Its time is the start of the day or month, where only that is known."""
HIGHWAY, MAJOR, LOCAL = range(3)
"""A street's rank."""
COUNTED, WITHDRAWN, WITHHELD = "counted", "withdrawn", "sensitive, and not exported"
AREA_COLUMNS = {
    "borders": ["a", "b"],
    "commuting": ["home", "work"],
    "incidents": ["area"],
    "trips": ["origin", "destination"],
    "transit": ["a", "b"],
    "count_history": ["area"],
    "measure_history": ["area"],
}
"""By table of a City, the columns that hold an area's row number."""


@dataclass(frozen=True)
class CrimeType:
    groups: tuple[str, ...]
    sensitive: bool
    spans: tuple[Span, ...] = ()
    """The dates that the record covers. Empty when they are not known."""
    label: str = ""
    """What its name stands for, if that is a code."""


@dataclass(frozen=True)
class Group:
    """One that the analyst made or changed. Without members, it hides the suggested group of its name."""

    types: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    """Suggested groups to take in whole, with any types that they gain later."""
    flagged: str = ""
    """ONLY keeps just the members' flagged rows, and ALSO adds the flagged rows of every other type."""
    filter: Filter = NO_FILTER


ONLY, ALSO = "only", "also"


@dataclass(frozen=True)
class Measure:
    label: str
    role: str = ""
    """What it is, where recognized: "population", "income" and so on."""
    unit: str = ""
    """A dollar sign, a percent sign or nothing."""
    skewed: bool = False
    """Whether models take log(1 + value), as they do for counts of places."""
    note: str = ""
    """What it lacks, in a sentence, for the answers that rest on it."""


LAND = Measure("Land area (km²)", role="land")
JOBS = Measure("Jobs", role="jobs", skewed=True)


@dataclass(frozen=True)
class TripRecord:
    spans: tuple[Span, ...]
    """The dates that the trips cover."""
    tally: dict[str, dict[str, int]]
    """Per year, the rows counted and those left out for each reason. Rows without a date are under a blank."""
    fraction: float = 1.0
    """The share of all trips that were in the files."""

    @classmethod
    def of_whole_years(cls, trips: pd.DataFrame) -> TripRecord:
        totals = trips.groupby("year")["trips"].sum()
        span = date(totals.index.min(), 1, 1), date(totals.index.max(), 12, 31)
        return cls((span,), {str(year): {COUNTED: int(total)} for year, total in totals.items()})

    def spans_in(self, year: int) -> tuple[Span, ...]:
        first, last = date(year, 1, 1), date(year, 12, 31)
        return tuple((max(a, first), min(b, last)) for a, b in self.spans if a <= last and b >= first)


@dataclass(frozen=True, eq=False)
class City:
    """Tables refer to an area by its row number in `areas`, which is sorted by id."""

    name: str
    areas: gpd.GeoDataFrame
    """id, label, designation, district and geometry, in longitude and latitude.

    The designation is what the files call it, such as a tract's number. The label is its streets, or else the same.
    """
    borders: pd.DataFrame
    """a, b: the pairs of areas that touch."""
    values: pd.DataFrame
    """A row per area and a column per entry of `measures`."""
    measures: dict[str, Measure]
    crime_types: dict[str, CrimeType]
    tally: dict[str, dict[str, int]]
    """Per crime type, the offenses counted and those left out for each reason."""
    incidents: pd.DataFrame | None = None
    """type, time, area (or UNPLACED), weight, flagged, concerns, report, longitude and latitude.

    Those read from files also have precision, reported, source, line, outcome, their district columns and
    details and, where the files give them, street and duration, in minutes.
    """
    dropped: pd.DataFrame | None = None
    """The same, for the rows that were read and are in no analysis."""
    counts: pd.DataFrame | None = None
    """Ready-made counts: a row per area and a column per crime type. NaN is unknown."""
    count_history: pd.DataFrame | None = None
    """name, start, end, area, value: the counts that came by period. `counts` has their totals."""
    measure_history: pd.DataFrame | None = None
    """The same for the measures that change over time. `values` has their latest."""
    commuting: pd.DataFrame | None = None
    """home, work, commuters, and any LODES segments."""
    districts: gpd.GeoDataFrame | None = None
    """layer, name and geometry."""
    streets: gpd.GeoDataFrame | None = None
    """name, rank and geometry: a row for all the lines of one name and rank."""
    water: gpd.GeoDataFrame | None = None
    places: pd.DataFrame | None = None
    """layer, longitude, latitude."""
    trips: pd.DataFrame | None = None
    """origin, destination (either may be UNPLACED), year, hour_of_week, trips, and each end's activity, if known."""
    trip_record: TripRecord | None = None
    transit: pd.DataFrame | None = None
    """a, b: the pairs of areas that follow each other along a transit line."""
    notes: list[str] = field(default_factory=list)
    """What the import chose and found."""
    warnings: list[str] = field(default_factory=list)
    """What it found that may make a map wrong."""
    mapping: dict[str, Any] = field(default_factory=dict)
    """The options that it was imported with, for its updates."""
    groups: dict[str, Group] = field(default_factory=dict)
    withheld: dict[str, int | None] = field(default_factory=dict)
    """In a copy for sharing, the sensitive records that each group came without. None is an unknown number."""
    pins: dict[str, bytes] = field(default_factory=dict)
    """The files of the pins that travel with it in a backup, by name."""
    initiatives: bytes | None = None
    """The same for the file of its initiatives."""
    simulated: bool = False
    fingerprint: str = ""
    """A hash of the stored content."""

    def measure_for(self, role: str) -> str | None:
        """The first measure of that kind, unless a later one covers many more areas."""
        known = {name: self.values[name].count() for name, measure in self.measures.items() if measure.role == role}
        return next((name for name, count in known.items() if count >= 0.9 * max(known.values())), None)

    def row_of(self, area_id: str | None) -> int | None:
        """None if the city has no such area, or no longer has it."""
        return next(iter(self.areas.index[self.areas["id"] == area_id].tolist()), None)

    @property
    def sensitive_types(self) -> list[str]:
        return [name for name, kind in self.crime_types.items() if kind.sensitive]

    @cached_property
    def centroids(self) -> np.ndarray:
        """East and north, in meters."""
        return self.areas.to_crs(self.areas.estimate_utm_crs()).centroid.get_coordinates().to_numpy()

    def __repr__(self) -> str:
        return f"City({self.name!r}, {len(self.areas)} areas, {len(self.crime_types)} crime types)"
