"""The `spatialcrime` command. Each subcommand imports what it needs, so that the others start quickly."""

import os
import sys
from argparse import ArgumentParser

from spatialcrime import __version__
from spatialcrime.cli import analysis_commands, city_commands
from spatialcrime.cli.command import Command, flag
from spatialcrime.errors import AmbiguityError, SpatialCrimeError
from spatialcrime.text import joined, listed


def commands() -> dict[str, Command]:
    return city_commands.COMMANDS | analysis_commands.commands()


def main(argv: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or log file may lack a character in a name.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    words = sys.argv[1:] if argv is None else argv
    try:
        arguments = _parser(words).parse_args(words)
        if arguments.command:
            print(commands()[arguments.command].run(arguments))
        else:
            from spatialcrime.ui.server.start import serve

            serve(arguments.host, arguments.port)
    except SpatialCrimeError as error:
        print(f"spatialcrime: {_with_flags(error)}", file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        # The reader has all that it wants, and Python would complain again as it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(130)


def _parser(words: list[str]) -> ArgumentParser:
    parser = ArgumentParser("spatialcrime", description="Without a command, opens the dashboard.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--host", default="127.0.0.1", help="where to listen; beyond this machine needs sign-in")
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, command in commands().items():
        subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
        # An analysis has to be imported to tell its options.
        if name in words:
            if command.takes_city:
                subparser.add_argument("city")
            subparser.add_argument("--json", action="store_true", help="print one JSON object")
            command.add_options(subparser)
    return parser


def _with_flags(error: SpatialCrimeError) -> str:
    words, flags = [str(error)], list(map(flag, error.options))
    if isinstance(error, AmbiguityError) and error.choices:
        words.append(f"Give {flags.pop(0)} with one of: {listed(error.choices)}.")
    if flags:
        words.append(f"See {joined(flags)}.")
    return " ".join(words)
