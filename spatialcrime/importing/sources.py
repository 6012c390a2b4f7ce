"""What a city is built from, and the analyst's answers about it."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from spatialcrime.errors import InputError
from spatialcrime.options import Option
from spatialcrime.text import parse_date

File = str | Path
MONTH_FIRST, DAY_FIRST = "month-first", "day-first"
OFFENSES, REPORTS = "offenses", "reports"
_SEVERAL_FILES = ("incidents", "table", "commuting", "districts", "points", "trips", "stations", "streets", "water")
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


ONLY_FOR_IMPORT, ONLY_FOR_UPDATE = ("areas", "hexagons", "recipe", "archive"), ("keep_missing", "restore")


def _files(about: str) -> Option:
    return Option(about, "FILE", many="spaced")


@dataclass(frozen=True)
class Sources:
    """What a city is built from. Each field is the `spatialcrime import` option of the same name."""

    areas: Annotated[File | None, Option("GeoJSON, zipped shapefile, GeoPackage or KML", "FILE")] = None
    id: Annotated[Sequence[str], Option("the area id, in any of the files", "COLUMN", many="repeated")] = ()
    incidents: Annotated[Sequence[File], _files("a row per offense")] = ()
    table: Annotated[Sequence[File], _files("a row per area; raw Census downloads work")] = ()
    counts: Annotated[Sequence[str], Option("a table column of ready-made counts", "COLUMN", many="repeated")] = ()
    commuting: Annotated[Sequence[File], _files("LODES origin-destination flows")] = ()
    districts: Annotated[Sequence[File], _files("a layer each; the first names the areas")] = ()
    points: Annotated[Sequence[File], _files("places to count per area, such as liquor licenses")] = ()
    date: Annotated[str | None, Option("default: date occurred, else date reported", "COLUMN")] = None
    date_order: Annotated[str | None, Option("if the dates do not show it", choices=(MONTH_FIRST, DAY_FIRST))] = None
    type: Annotated[str | None, Option("the crime type", "COLUMN")] = None
    type_name: Annotated[str | None, Option("the crime type of a file or count column that has none", "TEXT")] = None
    weight: Annotated[str | None, Option("a signed count to sum", "COLUMN")] = None
    sensitive: Annotated[Sequence[str], Option("another type or group to protect", "TYPE", many="repeated")] = ()
    crs: Annotated[str | None, Option("the system of projected coordinates, such as ESRI:102696")] = None
    timezone: Annotated[str | None, Option("default: the zone that the city lies in", "ZONE")] = None
    place: Annotated[str | None, Option("ignore the incidents' own area column", choices=["coordinates"])] = None
    period: Annotated[str | None, Option("a table's year, quarter or month, if it has several", "COLUMN")] = None
    x: Annotated[str | None, Option("longitude or easting", "COLUMN")] = None
    y: Annotated[str | None, Option("latitude or northing", "COLUMN")] = None
    report: Annotated[str | None, Option("the report number", "COLUMN")] = None
    count: Annotated[str | None, Option("default: offenses, a row each", choices=(OFFENSES, REPORTS))] = None
    flag: Annotated[Sequence[str], Option("a yes-or-no column of sensitive rows", "COLUMN", many="repeated")] = ()
    exclude: Annotated[Sequence[str], Option("a point whose incidents are left out", "LAT,LON", many="repeated")] = ()
    hexagons: Annotated[
        float | None,
        Option("a grid in place of areas; 0 picks a width", "METERS", parse=float, argparse={"nargs": "?", "const": 0}),
    ] = None
    census: Annotated[str | None, Option("download its measures, commuting, streets and any areas", '"PLACE, ST"')] = (
        None
    )
    year: Annotated[int | None, Option("of the census data; default: 2023", parse=int)] = None
    level: Annotated[
        str | None, Option("of the census areas; default: block-group", choices=("block-group", "tract"))
    ] = None
    feed: Annotated[str | None, Option("a Socrata dataset or ArcGIS layer of incidents", "URL")] = None
    since: Annotated[str | None, Option("how far back to fetch from a feed", "DATE")] = None
    recipe: Annotated[str | None, Option("a city that needs no files, such as chicago", "NAME")] = None
    archive: Annotated[File | None, Option("a file made by export", "FILE")] = None
    trips: Annotated[Sequence[File], _files("bike, taxi, scooter or transit trips, or check-ins")] = ()
    stations: Annotated[Sequence[File], _files("where the trips' stations are")] = ()
    transit: Annotated[File | None, Option("transit lines, as another way to route trips", "FILE")] = None
    trip_sample: Annotated[int | None, Option("the files hold one trip in N", "N", parse=int)] = None
    activity: Annotated[str | None, Option("a trip's purpose or a venue's category", "COLUMN")] = None
    trip_date: Annotated[str | None, Option("when a trip began", "COLUMN")] = None
    trip_count: Annotated[str | None, Option("how many trips a row stands for", "COLUMN")] = None
    complete_through: Annotated[
        str | datetime.date | None, Option("the last day that the incidents cover; default: inferred", "DATE")
    ] = None
    keep_missing: Annotated[bool, Option("keep the stored records that a full export no longer has")] = False
    restore: Annotated[bool, Option("put back the records that earlier updates took out")] = False
    not_sensitive: Annotated[Sequence[str], Option("a type, group, column or reason", "NAME", many="repeated")] = ()
    streets: Annotated[Sequence[File], _files("street centerlines, to draw and to name the areas by")] = ()
    water: Annotated[Sequence[File], _files("rivers and lakes, as polygons")] = ()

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
        """These sources with these values for the options that were not given."""
        return replace(
            self, **{n: value for n, value in defaults.items() if hasattr(self, n) and n not in self.given()}
        )
