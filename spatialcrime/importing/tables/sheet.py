"""A table of text, indexed by line number, and finding its columns by name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spatialcrime.errors import AmbiguityError, InputError
from spatialcrime.text import listed, squash


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame
    separator: str = ","
    _cleaned: dict[str, pd.Series] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, column: str) -> pd.Series:
        """A column without padding or typographic variants. Blank cells are empty strings."""
        if column not in self._cleaned:
            text = self.cells[column]
            self._cleaned[column] = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()
        return self._cleaned[column]

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def named(self, name: str) -> str | None:
        exact = [column for column in self.columns if column == name]
        return next(iter(exact or self.matching(re.escape(squash(name)))), None)

    def require(self, name: str, option: str) -> str:
        if column := self.named(name):
            return column
        raise InputError(f'{self.name} has no column "{name}". Its columns are: {listed(self.columns, 30)}.', option)

    def matching(self, *patterns: str) -> list[str]:
        """The columns whose squashed names match a pattern, in the order of the patterns."""
        found = [column for pattern in patterns for column in self.columns if re.fullmatch(pattern, squash(column))]
        return list(dict.fromkeys(found))

    def first(self, *patterns: str) -> str | None:
        return next(iter(self.matching(*patterns)), None)

    def which(self, what: str, option: str, columns: list[str]) -> AmbiguityError:
        examples = {column: f"{column} (such as {self.cells[column].iloc[0][:30]})" for column in columns}
        return AmbiguityError(f"Which column of {self.name} {what}?", option, choices=examples)

    def fault(self, column: str, where: pd.Series | np.ndarray, problem: str, *options: str) -> InputError:
        """An error that points at the first cell where `where` is true."""
        row = int(np.argmax(where))
        value = self[column].iloc[row][:60]
        return InputError(f'{self.name}, line {self.cells.index[row]}: "{value}" in {column} {problem}', *options)


Piece = Callable[[], Sheet]
"""Does the slow part of reading, on any thread."""


def as_sheet(name: str, frame: pd.DataFrame, first_line: int = 1) -> Sheet:
    cells = frame.astype(str).fillna("").set_axis(range(first_line, first_line + len(frame)))
    return Sheet(name, cells.rename(columns=str))
