"""The `spatialcrime` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from spatialcrime import audit
from spatialcrime.errors import InputError, SpatialCrimeError
from spatialcrime.importing.sources import Sources
from spatialcrime.options import build_parser
from spatialcrime.question.question import Question

_LINE = 79


def main(argv: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or log file may lack a character in a name.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    arguments = build_parser().parse_args(argv)
    try:
        _COMMANDS[arguments.command](arguments)
    except SpatialCrimeError as error:
        print(f"spatialcrime: {error}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        # The reader has all that it wants, and Python would complain again as it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)


def _serve(arguments: argparse.Namespace) -> None:
    from spatialcrime.ui.server.start import serve

    serve(arguments.host, arguments.port)


def _import(arguments: argparse.Namespace) -> None:
    from spatialcrime.importing.cities import import_city

    _store(arguments, import_city)


def _update(arguments: argparse.Namespace) -> None:
    from spatialcrime.importing.cities import update_city

    _store(arguments, update_city)


def _store(arguments: argparse.Namespace, work: Callable[..., Any]) -> None:
    from spatialcrime.city.outcomes import DELETED, has_deleted
    from spatialcrime.views.city import data_check, sensitive, summary

    sources = Sources(**{f.name: getattr(arguments, f.name) for f in fields(Sources) if f.name in arguments})
    city, seconds = _timed(lambda show: work(arguments.city, sources, lambda doing: show and show(-1, doing)))
    findings, doubts = data_check.findings(city), sensitive.unrecognized(city)
    for doubt in doubts:
        remedy = "Name any that are with update --sensitive, or say that one is not with --not-sensitive."
        print(f"{'!' * _LINE}\nWARNING: {doubt} {remedy}\n{'!' * _LINE}", file=sys.stderr, flush=True)
    lines = [*(f"WARNING: {doubt}" for doubt in doubts), *city.notes, *findings[len(doubts) :]]
    lines += [*sensitive.lines(city), f"Stored {city.name}: {summary.tally_sentence(city)}"]
    lines += filter(None, [summary.reach(city), summary.trip_sentence(city)])
    if has_deleted(city.tally):
        lines.append(f'The records "{DELETED}" are listed by describe --left-out, and put back by update --restore.')
    _print(arguments, summary.summary(city) | {"check": findings} | seconds, "\n".join(lines))


def _export(arguments: argparse.Namespace) -> None:
    from spatialcrime.city.catalog import load_city
    from spatialcrime.importing.archive import file_name
    from spatialcrime.importing.cities import export_city
    from spatialcrime.views.city import sensitive

    city, is_backup = load_city(arguments.city), arguments.backup
    export_city(city.name, out := arguments.out or file_name(city.name, is_backup), is_backup)
    about = sensitive.ABOUT_BACKUP if is_backup else sensitive.about_copy(city)
    text = f"Wrote a {'full backup' if is_backup else 'copy for sharing'} to {out}. {about}"
    _print(arguments, {"file": out, "sensitive": is_backup}, text)


def _group(arguments: argparse.Namespace) -> None:
    from spatialcrime.city import catalog, groups
    from spatialcrime.views import tables
    from spatialcrime.views.city import summary

    city = catalog.load_city(arguments.city)
    group = None if arguments.delete else groups.group_of(city, arguments.include, arguments.flagged)
    table = summary.group_table(catalog.save_city(groups.with_group(city, arguments.name, group)))
    _print(arguments, {"groups": tables.to_plain(table, "records")}, table.to_string(index=False, max_colwidth=100))


def _describe(arguments: argparse.Namespace) -> None:
    from spatialcrime.city.catalog import load_city
    from spatialcrime.city.checks import left_out
    from spatialcrime.city.choices import crime_choices
    from spatialcrime.views.city import data_check, sensitive, summary
    from spatialcrime.views.tables import to_csv

    city = load_city(arguments.city)
    paragraphs = [
        f"{city.name}: {summary.tally_sentence(city)}",
        summary.trip_sentence(city),
        "Groups: " + (", ".join(name for name, choice in crime_choices(city).items() if choice.is_group) or "none"),
        "\n".join(findings := data_check.findings(city)),
        "\n".join(sensitive.lines(city)),
        summary.crime_table(city).to_string(index=False) if city.crime_types else "",
        summary.measure_table(city).to_string(index=False),
        "\n".join(city.notes),
    ]
    if arguments.left_out and city.incidents is not None:
        try:
            with audit.logged("export", city.name, file=Path(arguments.left_out).absolute()):
                Path(arguments.left_out).write_bytes(to_csv(left_out(city), summary.source(city)))
        except OSError as error:
            raise InputError(f"{arguments.left_out} could not be written: {error.strerror}.") from error
    _print(arguments, summary.summary(city) | {"check": findings}, "\n\n".join(filter(None, paragraphs)))


def _fit(arguments: argparse.Namespace) -> None:
    from spatialcrime.present import fit_report
    from spatialcrime.runner import attempt, required

    question, city = _start(arguments)
    answer, seconds = _timed(lambda progress: required(attempt(city, question, arguments.engine, progress)))
    _print(arguments, fit_report.as_dict(answer.result) | seconds, fit_report.as_text(answer.result))


def _sweep(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import sweep_city

    cutoffs = _cutoffs(arguments.cutoffs)
    _ask(arguments, lambda city, question, show: sweep_city(city, question, cutoffs, arguments.engine, show))


def _compare(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import compare_city

    models = None if arguments.models is None else _names(arguments.models)
    _ask(
        arguments, lambda city, asked, show: compare_city(city, asked, models, arguments.study, arguments.engine, show)
    )


def _spots(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import spots_city

    _ask(arguments, lambda city, question, show: spots_city(city, question, arguments.against, arguments.engine, show))


def _screen(arguments: argparse.Namespace) -> None:
    from spatialcrime.analyses.screen.fitting import screen_task
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports

    task = partial(screen_task, engine=arguments.engine)
    _ask(arguments, lambda city, question, show: trend_reports.of_screen(perform(city, task(question), show)))


def _backtest(arguments: argparse.Namespace) -> None:
    from spatialcrime.analyses.backtest.scoring import backtest_task
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports

    if arguments.engine != "fast":
        raise InputError("A back-test refits the models many times, so it uses the fast engine. Leave out --engine.")
    task = backtest_task
    _ask(arguments, lambda city, question, show: trend_reports.of_backtest(perform(city, task(question), show)))


def _recent(arguments: argparse.Namespace) -> None:
    from spatialcrime.analyses.recent.counting import recent_task
    from spatialcrime.api import perform
    from spatialcrime.present import trend_reports

    _ask(arguments, lambda city, question, _: trend_reports.of_recent(perform(city, recent_task(question))))


def _districts(arguments: argparse.Namespace) -> None:
    from spatialcrime.api import districts_city

    _ask(arguments, lambda city, asked, show: districts_city(city, asked, arguments.layer, arguments.engine, show))


def _mobility(arguments: argparse.Namespace) -> None:
    from spatialcrime.analyses.mobility.weekly import Setup
    from spatialcrime.api import mobility_city

    setup = Setup(**{f.name: value for f in fields(Setup) if (value := getattr(arguments, f.name)) is not None})
    _ask(arguments, lambda city, question, show: mobility_city(city, question, arguments.test_year, setup, show))


def _report(arguments: argparse.Namespace) -> None:
    from spatialcrime.briefing.report import write_report

    if arguments.pins == bool(arguments.crime):
        raise InputError("Give either --crime, for the standard briefing, or --pins.")
    question, city = _start(arguments)
    asked = None if arguments.pins else question
    written, seconds = _timed(partial(write_report, city, asked, Path(arguments.out), arguments.engine))
    _print(
        arguments,
        written | seconds,
        "\n".join([f"Wrote a briefing on {city.name} to {arguments.out}.", *written["left_out"]]),
    )


def _ask(arguments: argparse.Namespace, work: Callable[[Any, Question, Any], Any]) -> None:
    """`work` takes the city, the question and a progress callback, and returns a Report."""
    question, city = _start(arguments)
    report, seconds = _timed(partial(work, city, question))
    _print(arguments, report.details | seconds, str(report))


def _start(arguments: argparse.Namespace) -> tuple[Question, Any]:
    from spatialcrime.city.catalog import load_city
    from spatialcrime.engine.ep.fast import warm_up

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
            doing = f"{stage}: {share:.0%}" if share >= 0 else stage
            print(f"{doing} (Ctrl+C cancels)".ljust(_LINE)[:_LINE], end="\r", file=sys.stderr, flush=True)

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
    given |= {"crime": arguments.crime or [], "prior": getattr(arguments, "prior", [])}
    if "covariates" in given:
        given["covariates"] = _names(arguments.covariates) or ["none"]
    if arguments.years:
        years = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", arguments.years)
        if years is None or "from" in given or "to" in given:
            raise InputError("Give the period as --years 2024, --years 2019-2024, or --from and --to.")
        given |= {"from": [f"{years[1]}-01-01"], "to": [f"{years[2] or years[1]}-12-31"]}
    return Question.from_parameters(given)


def _remove(arguments: argparse.Namespace) -> None:
    from spatialcrime.city.catalog import contents, remove_city
    from spatialcrime.text import joined

    gone = contents(arguments.city)
    remove_city(arguments.city)
    _print(arguments, {"removed": arguments.city, "with": gone}, f"Removed {arguments.city}, with {joined(gone)}.")


def _cities(arguments: argparse.Namespace) -> None:
    from spatialcrime.city.catalog import city_names

    _print(arguments, {"cities": city_names()}, "\n".join(city_names()))


def _print(arguments: argparse.Namespace, data: dict[str, Any], text: str) -> None:
    print(json.dumps(data, allow_nan=False) if arguments.json else text)


_COMMANDS = {
    run.__name__[1:]: run
    for run in (
        _serve,
        _import,
        _update,
        _export,
        _group,
        _describe,
        _remove,
        _cities,
        _fit,
        _sweep,
        _compare,
        _spots,
        _recent,
        _backtest,
        _screen,
        _districts,
        _mobility,
        _report,
    )
}
