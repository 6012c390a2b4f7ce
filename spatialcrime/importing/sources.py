"""What a city is built from, and the analyst's answers about it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from spatialcrime.errors import InputError
from spatialcrime.text import parse_date

File = str | Path
OFFENSES, REPORTS = "offenses", "reports"
_SEVERAL_FILES = ("incidents", "table", "commuting", "districts", "points", "trips", "stations")
_FOR_ONE_IMPORT = (
    *_SEVERAL_FILES,
    "transit",
    "areas",
    "hexagons",
    "census",
    "year",
    "level",
    "feed",
    "since",
    "recipe",
    "complete_through",
    "keep_missing",
    "restore",
)


@dataclass(frozen=True)
class Sources:
    """Each field is the `spatialcrime import` option of the same name."""

    areas: File | None = None
    id: Sequence[str] = ()
    incidents: Sequence[File] = ()
    table: Sequence[File] = ()
    counts: Sequence[str] = ()
    commuting: Sequence[File] = ()
    districts: Sequence[File] = ()
    points: Sequence[File] = ()
    date: str | None = None
    date_order: str | None = None
    type: str | None = None
    type_name: str | None = None
    weight: str | None = None
    sensitive: Sequence[str] = ()
    crs: str | None = None
    timezone: str | None = None
    place: str | None = None
    period: str | None = None
    x: str | None = None
    y: str | None = None
    report: str | None = None
    count: str | None = None
    flag: Sequence[str] = ()
    exclude: Sequence[str] = ()
    hexagons: float | None = None
    """Their width in meters. Zero picks one."""
    census: str | None = None
    year: int | None = None
    level: str | None = None
    feed: str | None = None
    since: str | None = None
    recipe: str | None = None
    archive: File | None = None
    trips: Sequence[File] = ()
    stations: Sequence[File] = ()
    transit: File | None = None
    trip_sample: int | None = None
    """The files hold one trip in this many."""
    activity: str | None = None
    trip_date: str | None = None
    trip_count: str | None = None
    complete_through: str | datetime.date | None = None
    """The last day that the incident files cover. By default, it is inferred from them."""
    keep_missing: bool = False
    """An update takes out no stored record, even if it resends that record's dates in full."""
    restore: bool = False
    """An update first puts back the records that earlier ones took out."""
    not_sensitive: Sequence[str] = ()
    """Types, groups, columns, or reasons such as "Description: stalking", that are not to be taken as sensitive."""

    def __post_init__(self) -> None:
        # A notebook will pass one file where several may go.
        for name in _SEVERAL_FILES:
            if isinstance(value := getattr(self, name) or (), str | Path):
                value = [value]
            object.__setattr__(self, name, value)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or (value == 0 and value is not False)}

    def mapping(self) -> dict[str, Any]:
        """The answers that also hold for later files."""
        return {name: value for name, value in self.given().items() if name not in _FOR_ONE_IMPORT}

    def stated_end(self) -> datetime.date | None:
        if not self.complete_through:
            return None
        end = parse_date(str(self.complete_through).removesuffix(" 00:00:00"))
        if end > datetime.date.today():
            raise InputError(f"A record cannot be complete through {end}, which is still to come.")
        return end

    def over(self, defaults: Mapping[str, Any]) -> Sources:
        """With these values for the options that were not given."""
        return replace(
            self, **{n: value for n, value in defaults.items() if hasattr(self, n) and n not in self.given()}
        )
