"""The command line's commands and options."""

import argparse
from typing import Any

from spatialcrime import __version__

# Spelled out, since importing the models would slow --help. A test keeps it in step.
_MODEL_KEYS = "leroux, bym, besag, error, lag, sparse, svc, glm, gwpr, linear-lag, linear-error"
_SEVERAL: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("spatialcrime", description="Without a command, opens the dashboard.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--host", default="127.0.0.1", help="where to listen; beyond this machine needs sign-in")
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.set_defaults(command="serve")
    commands = parser.add_subparsers(title="commands")

    def command(name: str, summary: str, takes_city: bool = True) -> Any:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(command=name)
        if takes_city:
            subparser.add_argument("city")
        subparser.add_argument("--json", action="store_true", help="print one JSON object")
        return subparser.add_argument

    option = _file_options(command("import", "Build a city, replacing any of the same name."))
    option("--areas", metavar="FILE", help="GeoJSON, zipped shapefile, GeoPackage or KML")
    option("--hexagons", type=float, nargs="?", const=0, metavar="METERS", help="a grid, in place of --areas")
    option("--recipe", metavar="NAME", help="a city that needs no files, such as chicago")
    option("--archive", metavar="FILE", help="a file made by export")
    option = _file_options(command("update", "Add newer files to a city or, given none, fetch from its feed."))
    option("--keep-missing", action="store_true", help="keep the stored records that a full export no longer has")
    option("--restore", action="store_true", help="put back the records that earlier updates took out")
    option = command("export", "Write a copy for sharing, without sensitive records, or a full backup.")
    option("--out", metavar="FILE", help="default: CITY-for-sharing.spatialcrime or CITY-full-backup.spatialcrime")
    option("--backup", "--with-sensitive", action="store_true", help="everything, with sensitive records and pins")
    option = command("group", "Make, change or delete a crime group.")
    option("name")
    option("--include", **_SEVERAL, metavar="TYPE", help="types and suggested groups")
    option("--flagged", choices=["only", "also"], default="", help="only their flagged rows, or all flagged rows too")
    option("--delete", action="store_true")

    option = _question_options(command("fit", "Fit a model and print the result."))
    option("--model", metavar="KEY", help=f"{_MODEL_KEYS}; default: leroux")

    summary = "Fit a model at many commuting cutoffs, and say whether commuting ties help."
    option = _question_options(command("sweep", summary))
    option("--model", metavar="KEY", help="a Bayesian model with neighbors; default: leroux")
    option("--cutoffs", metavar="1-15,20", default="1-15")

    option = _question_options(command("compare", "Rank every model under every definition of neighbors."))
    option("--model", "--models", dest="models", metavar="a,b", help=f"default: all of {_MODEL_KEYS}")
    option("--study", action="store_true", help="only the commuting study's eleven Poisson models")

    option = _trend_options(command("spots", "Find the areas that are high and gaining on the city."))
    option("--against", choices=["city", "no-change"], default="city", help="what growth is measured against")
    _trend_options(command("screen", "Try every measure in turn in the space-time model."))
    _trend_options(command("backtest", "Test the map on later periods, beside ranking by past counts."))
    _crime_options(command("recent", "Compare the last 7 and 28 days and the year to date with earlier ones."))

    option = _question_options(command("districts", "Roll risk up to districts, and print the CompStat sheet."))
    option("--model", metavar="KEY", help="a Bayesian model; default: leroux")
    option("--layer", metavar="NAME", help="a boundary file's or a district column's; default: the first")

    option = command("mobility", "Say whether movement through an area explains and predicts its crime.")
    option("--crime", action="append", required=True, metavar="TYPE", help="a type, a group or all; may repeat")
    option("--years", metavar="YEAR", help="to explain and learn from; default: the latest full one")
    option("--test-year", type=int, metavar="YEAR", help="a later year to predict, which takes minutes")
    option("--routing", choices=["border", "transit"], help="default: border")
    option("--fewest-residents", type=float, metavar="N", help="in a modeled area; default: 100")
    option("--fewest-check-ins", type=float, metavar="N", help="a year, in a modeled area; default: 100")

    option = _question_options(command("report", "Write a briefing to hand out or project."), needs_crime=False)
    option("--model", metavar="KEY", help="default: leroux")
    option("--out", required=True, metavar="FILE", help="ending in .pdf, .pptx, .html, .xlsx, .gpkg or .png")
    option("--pins", action="store_true", help="the city's pinned views, in place of a question")

    option = command("describe", "Show a city's crime types, dates, covariates and data check.")
    option("--left-out", metavar="FILE", help="write the file, line and reason of each row left out, as CSV")
    command("remove", "Delete a stored city, with its pins, groups and sensitive marks.")
    command("cities", "List the cities.", takes_city=False)
    return parser


def _file_options(option: Any) -> Any:
    option("--id", action="append", default=[], metavar="COLUMN", help="the area id, in any of the files")
    option("--incidents", **_SEVERAL, metavar="FILE", help="a row per offense")
    option("--table", **_SEVERAL, metavar="FILE", help="a row per area; raw Census downloads work")
    option("--counts", action="append", default=[], metavar="COLUMN", help="a table column of ready-made counts")
    option("--period", metavar="COLUMN", help="a table's year, quarter or month, if it has a row per area and period")
    option("--commuting", **_SEVERAL, metavar="FILE", help="LODES origin-destination flows")
    option("--districts", **_SEVERAL, metavar="FILE", help="a layer each; the first names the areas")
    option("--points", **_SEVERAL, metavar="FILE", help="places to count per area, such as liquor licenses")
    option("--trips", **_SEVERAL, metavar="FILE", help="bike, taxi, scooter or transit trips, or check-ins")
    option("--stations", **_SEVERAL, metavar="FILE", help="where the trips' stations are")
    option("--transit", metavar="FILE", help="transit lines, as another way to route trips")
    option("--trip-sample", type=int, metavar="N", help="the files hold one trip in N")
    option("--trip-date", metavar="COLUMN", help="when a trip began")
    option("--trip-count", metavar="COLUMN", help="how many trips a row stands for")
    option("--activity", metavar="COLUMN", help="a trip's purpose or a venue's category")
    option(
        "--census", metavar='"PLACE, ST"', help="download its measures and commuting, and its areas if none are given"
    )
    option("--year", type=int, help="of the census data; default: 2023")
    option("--level", choices=["block-group", "tract"], help="of the census areas; default: block-group")
    option("--feed", metavar="URL", help="a Socrata dataset or ArcGIS layer of incidents")
    option("--since", metavar="DATE", help="how far back to fetch from a feed")
    option("--date", metavar="COLUMN", help="default: date occurred, else date reported")
    option("--complete-through", metavar="DATE", help="the last day that the incidents cover; default: inferred")
    option("--date-order", choices=["month-first", "day-first"], help="when the dates do not show it")
    option("--type", metavar="COLUMN", help="the crime type")
    option("--type-name", metavar="TEXT", help="the crime type of a file, or one count column, that has none")
    option("--weight", metavar="COLUMN", help="a signed count to sum")
    option("--report", metavar="COLUMN", help="the report number")
    option("--count", choices=["offenses", "reports"], help="default: offenses, a row each")
    option("--flag", action="append", default=[], metavar="COLUMN", help="another yes-or-no column of sensitive rows")
    option("--sensitive", action="append", default=[], metavar="TYPE", help="another type or group to protect")
    option("--not-sensitive", action="append", default=[], metavar="NAME", help="a type, group, column or reason")
    option("--x", metavar="COLUMN", help="longitude or easting")
    option("--y", metavar="COLUMN", help="latitude or northing")
    option("--crs", help="the system of projected coordinates, such as ESRI:102696")
    option("--timezone", metavar="ZONE", help="default: the zone that the city lies in")
    option("--place", choices=["coordinates"], help="ignore the incidents' own area column")
    option("--exclude", action="append", default=[], metavar="LAT,LON", help="a point whose incidents are left out")
    return option


def _crime_options(option: Any, needs_crime: bool = True) -> Any:
    option("--crime", action="append", required=needs_crime, metavar="TYPE", help="a type, a group or all; may repeat")
    option("--years", metavar="2019-2024", help="default: the last 12 covered months, and all of them for trends")
    option("--from", metavar="DATE")
    option("--to", metavar="DATE")
    return option


def _trend_options(option: Any) -> Any:
    _question_options(option)
    option("--by", choices=["year", "quarter", "month"], help="default: the longest that gives three periods")
    option("--growth", choices=["both", "independent", "smooth"], help="how area trends relate; default: both")
    option("--model", choices=["bym"], help="relative risk over time is always from BYM")
    return option


def _question_options(option: Any, needs_crime: bool = True) -> Any:
    _crime_options(option, needs_crime)
    option("--neighbors", metavar="border|soi|commuting:N", help="commuting takes :learned, :only or :SEGMENT")
    option("--covariates", metavar="a,b|none")
    option("--complete-cases", action="store_const", const="yes", help="leave out the areas that lack a covariate")
    option("--exposure", metavar="COLUMN|none", help="default: residents+jobs, else residents, else land")
    option("--family", metavar="auto|poisson|negbin")
    option("--prior", action="append", default=[], metavar="ROLE=FORM:a,b", help="such as field=pc:0.5,0.01")
    option("--kernel", metavar="adaptive|fixed-bisquare|gaussian", help="for gwpr; default: adaptive-bisquare")
    option("--bandwidth", metavar="N", help="for gwpr, in areas or meters; default: the lowest AICc")
    option("--engine", choices=["fast", "pymc"], default="fast")
    return option
