"""A subcommand for each analysis in the registry, and one that writes briefings."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spatialcrime.analyses.registry import ANALYSES, Entry
from spatialcrime.cli.command import Command, Stopwatch, add_flags, as_json, given, output
from spatialcrime.errors import InputError
from spatialcrime.options import Option, options_of
from spatialcrime.text import plural

if TYPE_CHECKING:
    from spatialcrime.city.city import City
    from spatialcrime.question.question import Question

_PERIOD = "Give the period as --years 2024, --years 2019-2024, or --from and --to."


def commands() -> dict[str, Command]:
    analyses = {
        name: Command(entry.summary, partial(_analyze, entry), partial(_analysis_options, entry))
        for name, entry in ANALYSES.items()
    }
    return analyses | {"report": Command("Write a briefing to hand out or project.", _report, _report_options)}


def _analysis_options(entry: Entry, parser: ArgumentParser) -> None:
    analysis = entry.load()
    crimes = replace(analysis.asks["crimes"], argparse={"required": analysis.needs_crime})
    _question_options(parser, {**analysis.asks, "crimes": crimes})
    add_flags(parser, analysis, options_of(analysis))


def _analyze(entry: Entry, arguments: Namespace) -> str:
    declaration, (question, city) = entry.load(), _start(arguments)
    with Stopwatch() as watch:
        options = given(arguments, options_of(declaration))
        analysis = declaration(question, city=city, progress=watch.progress, **options)
        analysis.result()
    return as_json(analysis.details | watch.timing) if arguments.json else analysis.text


def _report_options(parser: ArgumentParser) -> None:
    from spatialcrime.analyses.declaration import MODEL_FIELDS
    from spatialcrime.briefing.publishing import ReportOptions

    _question_options(parser, MODEL_FIELDS)
    endings = "ending in .pdf, .pptx, .html, .xlsx, .gpkg or .png; a folder, for each district"
    parser.add_argument("--out", required=True, metavar="FILE", help=endings)
    add_flags(parser, ReportOptions, options_of(ReportOptions))


def _report(arguments: Namespace) -> str:
    from spatialcrime.briefing.publishing import ReportOptions, write_report

    options = ReportOptions(**given(arguments, options_of(ReportOptions)))
    if not options.district and (options.pins == ("crimes" in arguments)) and (options.pins or not options.refresh):
        raise InputError("Give either --crime, for the standard briefing, or --pins, or --district.")
    question, city = _start(arguments, may_fit=not options.district)
    with Stopwatch() as watch:
        written = write_report(city, question, Path(arguments.out), options, watch.progress)
    what = plural(len(written["files"]), "file") if "files" in written else "a briefing"
    lines = [f"Wrote {what} on {city.name} to {arguments.out}.", *written["left_out"]]
    return output(arguments, written | watch.timing, "\n".join(lines))


def _question_options(parser: ArgumentParser, fields: Mapping[str, Option]) -> None:
    from spatialcrime.question.question import Question

    add_flags(parser, Question, fields)
    usual = "in place of --from and --to; default: the last 12 covered months, and all of them for trends"
    parser.add_argument("--years", type=_years, default={}, metavar="2019-2024", help=usual)


def _years(text: str) -> dict[str, date]:
    if not (years := re.fullmatch(r"([1-9]\d{3})(?:-([1-9]\d{3}))?", text)):
        raise InputError(_PERIOD)
    return {"start": date(int(years[1]), 1, 1), "end": date(int(years[2] or years[1]), 12, 31)}


def _start(arguments: Namespace, may_fit: bool = True) -> tuple[Question, City]:
    """The question and its city, with the engine warmed up so that `seconds` leaves that out."""
    from spatialcrime.city.catalog import load_city
    from spatialcrime.engine.ep.fast import warm_up
    from spatialcrime.question.question import FIELDS, Question

    asked = given(arguments, FIELDS)
    if asked.keys() & arguments.years.keys():
        raise InputError(_PERIOD)
    question = Question(**asked | arguments.years)
    city = load_city(question.city)
    if may_fit:
        warm_up()
    return question, city
