"""What a subcommand is made of: flags from declared options, timed work, and output as text or JSON."""

import json
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from spatialcrime.options import Option, comma_separated

LINE = 79
_WAYS: dict[str, dict[str, Any]] = {
    "": {},
    "repeated": {"action": "append"},
    "spaced": {"action": "extend", "nargs": "+"},
    "commas": {"type": comma_separated},
}


class Command(NamedTuple):
    summary: str
    run: Callable[[Namespace], str]
    """Returns what to print."""
    add_options: Callable[[ArgumentParser], object] = lambda _: None
    takes_city: bool = True


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_flags(parser: ArgumentParser, declaration: type, options: Mapping[str, Option]) -> None:
    """Adds a flag for each of these fields. One that is not given is absent, and so leaves the field's default."""
    for field, option in options.items():
        value = {"metavar": option.metavar, "type": option.parse, "choices": option.choices} | _WAYS[option.many]
        parser.add_argument(
            *map(flag, filter(None, [option.name, option.alias])),
            dest=field,
            default=SUPPRESS,
            help=f"{option.help}; may repeat" if option.many == "repeated" else option.help,
            **({"action": "store_true"} if getattr(declaration, field) is False else value | (option.argparse or {})),
        )


def given(arguments: Namespace, fields: Iterable[str]) -> dict[str, Any]:
    return {field: getattr(arguments, field) for field in fields if field in arguments}


def output(arguments: Namespace, data: dict[str, Any], text: str) -> str:
    return as_json(data) if arguments.json else text


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, allow_nan=False)


class Stopwatch:
    """Times a `with` block. On a terminal, `progress` shows how work that takes over a second is going."""

    def __enter__(self) -> Stopwatch:
        self._started = self._shown = time.perf_counter()
        self.progress = self._show if sys.stderr.isatty() else None
        return self

    def __exit__(self, *_: object) -> None:
        self.timing = {"seconds": time.perf_counter() - self._started}
        if self._shown > self._started:
            print(" " * LINE, end="\r", file=sys.stderr)

    def status(self, doing: str) -> None:
        if self.progress and time.perf_counter() - self._shown > 1:
            self._shown = time.perf_counter()
            print(f"{doing} (Ctrl+C cancels)".ljust(LINE)[:LINE], end="\r", file=sys.stderr, flush=True)

    def _show(self, share: float, stage: str) -> None:
        self.status(f"{stage}: {share:.0%}")
