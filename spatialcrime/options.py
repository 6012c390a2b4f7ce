"""A dataclass field that is annotated with an Option is also a flag of the command line, and documents itself."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, get_origin


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    name: str = ""
    """In addresses, pins and flags, if not the field's."""
    parse: Callable[[str], Any] = str
    choices: Collection[str] | None = None
    many: Literal["", "repeated", "spaced", "commas"] = ""
    """How the command line gives several values: by repeating the flag, after one flag, or in one word."""
    argparse: dict[str, Any] | None = None
    """Any further arguments of `add_argument`."""
    alias: str = ""


def options_of(declaration: type) -> dict[str, Option]:
    """A dataclass's options by field, in order."""
    found = {own.name: own.type.__metadata__[0] for own in fields(declaration) if get_origin(own.type) is Annotated}  # type: ignore[union-attr]
    return {field: replace(option, name=option.name or field) for field, option in found.items()}


def comma_separated(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
