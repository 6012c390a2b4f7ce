"""The `spatialcrime` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import json
import re
import sys
import time
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from spatialcrime import __version__
from spatialcrime.analyses.question import Question
from spatialcrime.cities.sources import Sources
from spatialcrime.errors import InputError, SpatialCrimeError

# Spelled out, since importing the models would slow --help. A test keeps it in step.
_MODEL_KEYS = "leroux, bym, besag, error, lag, sparse, svc, glm, gwpr, linear-lag, linear-error"
_LINE = 60


def main(argv: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or log file may lack a character in a name.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
    except SpatialCrimeError as error:
        print(f"spatialcrime: {error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("spatialcrime", description="Without a command, opens the dashboard.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--host", default="127.0.0.1", help="an address of this machine's loopback interface")
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.set_defaults(run=_serve)
    commands = parser.add_subparsers(title="commands")

    def command(name: str, run: Any, summary: str, takes_city: bool = True) -> Any:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(run=run)
        if takes_city:
            subparser.add_argument("city")
        subparser.add_argument("--json", action="store_true", help="print one JSON object")
        return subparser.add_argument

    several = {"action": "extend", "nargs": "+", "default": []}
    option = command("import", _import, "Build a city from files, replacing any of the same name.")
    option("--areas", required=True, metavar="FILE", help="GeoJSON, zipped shapefile, GeoPackage or KML")
    option("--id", action="append", default=[], metavar="COLUMN", help="the area id, in any of the files")
    option("--incidents", **several, metavar="FILE", help="a row per offense")
    option("--table", **several, metavar="FILE", help="a row per area; raw Census downloads work")
    option("--counts", action="append", default=[], metavar="COLUMN", help="a table column of ready-made counts")
    option("--period", metavar="COLUMN", help="a table's year, quarter or month, if it has a row per area and period")
    option("--commuting", **several, metavar="FILE", help="LODES origin-destination flows")
    option("--districts", metavar="FILE", help="boundaries that name the areas")
    option("--points", **several, metavar="FILE", help="places to count per area, such as liquor licenses")
    option("--date", metavar="COLUMN", help="default: date occurred, else date reported")
    option("--date-order", choices=["month-first", "day-first"], help="when the dates do not show it")
    option("--type", metavar="COLUMN", help="the crime type")
    option("--type-name", metavar="TEXT", help="the crime type of a file, or one count column, that has none")
    option("--weight", metavar="COLUMN", help="a signed count to sum")
    option("--sensitive", action="append", default=[], metavar="TYPE", help="another type or group to mask")
    option("--crs", help="the system of projected coordinates, such as ESRI:102696")
    option("--timezone", metavar="ZONE", help="default: the zone that the city lies in")
    option("--place", choices=["coordinates"], help="ignore the incidents' own area column")

    option = _question_options(command("fit", _fit, "Fit a model and print the result."))
    option("--model", metavar="KEY", help=f"{_MODEL_KEYS}; default: leroux")

    summary = "Fit a model at many commuting cutoffs, and say whether commuting ties help."
    option = _question_options(command("sweep", _sweep, summary))
    option("--model", metavar="KEY", help="a Bayesian model with neighbors; default: leroux")
    option("--cutoffs", metavar="1-15,20", default="1-15")

    option = _question_options(command("compare", _compare, "Rank every model under every definition of neighbors."))
    option("--model", "--models", dest="models", metavar="a,b", help=f"default: all of {_MODEL_KEYS}")
    option("--study", action="store_true", help="only the commuting study's eleven Poisson models")

    option = _trend_options(command("spots", _spots, "Find the areas that are high and gaining on the city."))
    option("--against", choices=["city", "no-change"], default="city", help="what growth is measured against")
    _trend_options(command("screen", _screen, "Try every measure in turn in the space-time model."))
    _trend_options(command("backtest", _backtest, "Test the map on later periods, beside ranking by past counts."))
    _crime_options(command("recent", _recent, "Compare the last 7 and 28 days and the year to date with earlier ones."))

    command("describe", _describe, "Show a city's crime types, dates, covariates and data check.")
    command("remove", _remove, "Delete a stored city.")
    command("cities", _list, "List the cities.", takes_city=False)
    return parser


def _crime_options(option: Any) -> Any:
    option("--crime", action="append", required=True, metavar="TYPE", help="a type, a group or all; may repeat")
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


def _question_options(option: Any) -> Any:
    _crime_options(option)
    option("--neighbors", metavar="border|soi|commuting:N", help="commuting takes :learned, :only or :SEGMENT")
    option("--covariates", metavar="a,b|none")
    option("--exposure", metavar="COLUMN|none", help="default: residents+jobs, else residents, else land")
    option("--family", metavar="auto|poisson|negbin")
    option("--prior", action="append", default=[], metavar="ROLE=FORM:a,b", help="such as field=pc:0.5,0.01")
    option("--kernel", metavar="adaptive|fixed-bisquare|gaussian", help="for gwpr; default: adaptive-bisquare")
    option("--bandwidth", metavar="N", help="for gwpr, in areas or meters; default: the lowest AICc")
    option("--engine", choices=["fast", "pymc"], default="fast")
    return option


def _serve(arguments: argparse.Namespace) -> None:
    from spatialcrime.ui.server import serve

    serve(arguments.host, arguments.port)


def _import(arguments: argparse.Namespace) -> None:
    from spatialcrime.cities.build import import_city
    from spatialcrime.present import city_report

    started = time.perf_counter()
    city = import_city(
        arguments.city, Sources(**{field.name: getattr(arguments, field.name) for field in fields(Sources)})
    )
    report = city_report.summary(city) | {"seconds": time.perf_counter() - started}
    _print(arguments, report, "\n".join([*city.notes, f"Stored {city.name}: {city_report.tally_sentence(city)}"]))


def _describe(arguments: argparse.Namespace) -> None:
    from spatialcrime.analyses.crimes import crime_choices
    from spatialcrime.cities.catalog import load_city
    from spatialcrime.present import city_report

    city = load_city(arguments.city)
    paragraphs = [
        f"{city.name}: {city_report.tally_sentence(city)}",
        "Groups: " + (", ".join(name for name, choice in crime_choices(city).items() if choice.is_group) or "none"),
        city_report.crime_table(city).to_string(index=False),
        city_report.measure_table(city).to_string(index=False),
        "\n".join(city.notes),
    ]
    _print(arguments, city_report.summary(city), "\n\n".join(paragraphs))


def _fit(arguments: argparse.Namespace) -> None:
    from spatialcrime.present import fit_report
    from spatialcrime.present.answer import attempt, required

    question, city = _start(arguments)
    answer, seconds = _timed(lambda progress: required(attempt(city, question, arguments.engine, progress)))
    _print(arguments, fit_report.as_dict(answer.result) | seconds, fit_report.as_text(answer.result))


def _sweep(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import sweep_city

    cutoffs = _cutoffs(arguments.cutoffs)
    _report(arguments, lambda city, question, show: sweep_city(city, question, cutoffs, arguments.engine, show))


def _compare(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import compare_city

    models = None if arguments.models is None else _names(arguments.models)
    _report(
        arguments, lambda city, asked, show: compare_city(city, asked, models, arguments.study, arguments.engine, show)
    )


def _spots(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import spots_city

    _report(
        arguments, lambda city, question, show: spots_city(city, question, arguments.against, arguments.engine, show)
    )


def _screen(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports, trends

    task = partial(trends.screen_task, engine=arguments.engine)
    _report(arguments, lambda city, question, show: trend_reports.of_screen(perform(city, task(question), show)))


def _backtest(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports, trends

    if arguments.engine != "fast":
        raise InputError("A back-test refits the models many times, so it uses the fast engine. Leave out --engine.")
    task = trends.backtest_task
    _report(arguments, lambda city, question, show: trend_reports.of_backtest(perform(city, task(question), show)))


def _recent(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports, trends

    _report(arguments, lambda city, question, _: trend_reports.of_recent(perform(city, trends.recent_task(question))))


def _report(arguments: argparse.Namespace, work: Callable[[Any, Question, Any], Any]) -> None:
    """`work` takes the city, the question and a progress callback, and returns a Report."""
    question, city = _start(arguments)
    report, seconds = _timed(partial(work, city, question))
    _print(arguments, report.details | seconds, str(report))


def _start(arguments: argparse.Namespace) -> tuple[Question, Any]:
    from spatialcrime.cities.catalog import load_city
    from spatialcrime.inference.fast import warm_up

    question = _question(arguments)
    city = load_city(question.city)
    warm_up()
    return question, city


def _timed(work: Callable[[Any], Any]) -> tuple[Any, dict[str, float]]:
    """On a terminal, work that takes over a second shows its progress."""
    started = shown = time.perf_counter()

    def show(share: float, stage: str) -> None:
        nonlocal shown
        if time.perf_counter() - shown > 1:
            shown = time.perf_counter()
            print(f"{stage}: {share:.0%} (Ctrl+C cancels)".ljust(_LINE), end="\r", file=sys.stderr, flush=True)

    try:
        return work(show if sys.stderr.isatty() else None), {"seconds": time.perf_counter() - started}
    finally:
        if shown > started:
            print(" " * _LINE, end="\r", file=sys.stderr)


def _cutoffs(text: str) -> list[int]:
    ranges = [re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", part) for part in _names(text)]
    if not all(found and int(found[1]) <= int(found[2] or found[1]) for found in ranges):
        raise InputError("Give the cutoffs as whole numbers or ranges, such as --cutoffs 1-15,20,50.")
    return [cutoff for found in ranges if found for cutoff in range(int(found[1]), int(found[2] or found[1]) + 1)]


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _question(arguments: argparse.Namespace) -> Question:
    given = {name: [value] for name, value in vars(arguments).items() if isinstance(value, str)}
    given |= {"crime": arguments.crime, "prior": getattr(arguments, "prior", [])}
    if "covariates" in given:
        given["covariates"] = _names(arguments.covariates) or ["none"]
    if arguments.years:
        years = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", arguments.years)
        if years is None or "from" in given or "to" in given:
            raise InputError("Give the period as --years 2024, --years 2019-2024, or --from and --to.")
        given |= {"from": [f"{years[1]}-01-01"], "to": [f"{years[2] or years[1]}-12-31"]}
    return Question.from_parameters(given)


def _remove(arguments: argparse.Namespace) -> None:
    from spatialcrime.cities.catalog import remove_city

    remove_city(arguments.city)
    _print(arguments, {"removed": arguments.city}, f"Removed {arguments.city}.")


def _list(arguments: argparse.Namespace) -> None:
    from spatialcrime.cities.catalog import city_names

    _print(arguments, {"cities": city_names()}, "\n".join(city_names()))


def _print(arguments: argparse.Namespace, data: dict[str, Any], text: str) -> None:
    print(json.dumps(data, allow_nan=False) if arguments.json else text)
