"""The subcommands that store, describe and remove cities."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from spatialcrime import audit
from spatialcrime.cli.command import LINE, Command, Stopwatch, add_flags, given, output
from spatialcrime.errors import InputError
from spatialcrime.filters import FILTER_OPTIONS, Filter
from spatialcrime.importing.sources import ONLY_FOR_IMPORT, ONLY_FOR_UPDATE, Sources
from spatialcrime.options import options_of
from spatialcrime.text import joined


def _source_options(without: tuple[str, ...], parser: ArgumentParser) -> None:
    add_flags(parser, Sources, {field: own for field, own in options_of(Sources).items() if field not in without})


def _store(arguments: Namespace) -> str:
    from spatialcrime.city.records import DELETED, has_deleted
    from spatialcrime.importing.cities import import_city, update_city
    from spatialcrime.views.city import data_check, sensitive, summary

    store = import_city if arguments.command == "import" else update_city
    with Stopwatch() as watch:
        city = store(arguments.city, Sources(**given(arguments, options_of(Sources))), watch.status)
    findings, doubts = data_check.findings(city), sensitive.unrecognized(city)
    for doubt in doubts:
        remedy = "Name any that are with update --sensitive, or say that one is not with --not-sensitive."
        print(f"{'!' * LINE}\nWARNING: {doubt} {remedy}\n{'!' * LINE}", file=sys.stderr, flush=True)
    lines = [*(f"WARNING: {doubt}" for doubt in doubts), *city.notes, *findings[len(doubts) :]]
    lines += [*sensitive.lines(city), f"Stored {city.name}: {summary.tally_sentence(city)}"]
    lines += filter(None, [summary.reach(city), summary.trip_sentence(city)])
    if has_deleted(city.tally):
        lines.append(f'The records "{DELETED}" are listed by describe --left-out, and put back by update --restore.')
    return output(arguments, summary.summary(city) | {"check": findings} | watch.timing, "\n".join(lines))


def _export_options(parser: ArgumentParser) -> None:
    usual = "default: CITY-for-sharing.spatialcrime or CITY-full-backup.spatialcrime"
    parser.add_argument("--out", metavar="FILE", help=usual)
    everything = "everything, with sensitive records and pins"
    parser.add_argument("--backup", "--with-sensitive", action="store_true", help=everything)


def _export(arguments: Namespace) -> str:
    from spatialcrime.city.catalog import load_city
    from spatialcrime.importing.archive import file_name
    from spatialcrime.importing.cities import export_city
    from spatialcrime.views.city import sensitive

    city, is_backup = load_city(arguments.city), arguments.backup
    export_city(city.name, out := arguments.out or file_name(city.name, is_backup), is_backup)
    about = sensitive.ABOUT_BACKUP if is_backup else sensitive.about_copy(city)
    text = f"Wrote a {'full backup' if is_backup else 'copy for sharing'} to {out}. {about}"
    return output(arguments, {"file": out, "sensitive": is_backup}, text)


def _group_options(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("name")
    option("--include", action="extend", nargs="+", default=[], metavar="TYPE", help="types and suggested groups")
    option("--flagged", choices=["only", "also"], default="", help="only their flagged rows, or all flagged rows too")
    add_flags(parser, Filter, FILTER_OPTIONS)
    option("--delete", action="store_true")


def _group(arguments: Namespace) -> str:
    from spatialcrime.city import catalog, groups
    from spatialcrime.views.city.summary import group_table
    from spatialcrime.views.tables import to_plain

    city = catalog.load_city(arguments.city)
    only = Filter.of(**given(arguments, FILTER_OPTIONS))
    group = None if arguments.delete else groups.group_of(city, arguments.include, arguments.flagged, only)
    table = group_table(catalog.save_city(groups.with_group(city, arguments.name, group)))
    return output(arguments, {"groups": to_plain(table, "records")}, table.to_string(index=False, max_colwidth=100))


def _describe_options(parser: ArgumentParser) -> None:
    about = "write the file, line and reason of each row left out, as CSV"
    parser.add_argument("--left-out", metavar="FILE", help=about)


def _describe(arguments: Namespace) -> str:
    from spatialcrime.city.catalog import load_city
    from spatialcrime.city.checks import left_out
    from spatialcrime.city.choices import crime_choices
    from spatialcrime.views.city import data_check, sensitive, summary
    from spatialcrime.views.spreadsheet import to_csv

    city = load_city(arguments.city)
    paragraphs = [
        f"{city.name}: {summary.tally_sentence(city)}",
        summary.trip_sentence(city),
        "Groups: " + (", ".join(name for name, choice in crime_choices(city).items() if choice.is_group) or "none"),
        "\n".join(summary.filter_lines(city)),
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
    return output(arguments, summary.summary(city) | {"check": findings}, "\n\n".join(filter(None, paragraphs)))


def _remove(arguments: Namespace) -> str:
    from spatialcrime.city.catalog import contents, remove_city

    gone = contents(arguments.city)
    remove_city(arguments.city)
    text = f"Removed {arguments.city}, with {joined(gone)}."
    return output(arguments, {"removed": arguments.city, "with": gone}, text)


def _cities(arguments: Namespace) -> str:
    from spatialcrime.city.catalog import city_names

    return output(arguments, {"cities": city_names()}, "\n".join(city_names()))


COMMANDS = {
    "import": Command(
        "Build a city, replacing any of the same name.", _store, partial(_source_options, ONLY_FOR_UPDATE)
    ),
    "update": Command(
        "Add newer files to a city or, given none, fetch from its feed.",
        _store,
        partial(_source_options, ONLY_FOR_IMPORT),
    ),
    "export": Command(
        "Write a copy for sharing, without sensitive records, or a full backup.", _export, _export_options
    ),
    "group": Command("Make, change or delete a crime group.", _group, _group_options),
    "describe": Command("Show a city's crime types, dates, covariates and data check.", _describe, _describe_options),
    "remove": Command("Delete a stored city, with its pins, groups and sensitive marks.", _remove),
    "cities": Command("List the cities.", _cities, takes_city=False),
}
