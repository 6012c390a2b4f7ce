"""A view: one finding with its words, maps, charts and tables. Pages, pins, slides and files all draw from it.

To make part of a page pinnable:

1. Write `def mobility(work: Work, question: Question, **options) -> Content`. It asks `work.need` for fits and tasks,
   and fills the Content from their results. Options must be JSON values, and are stored: give new ones defaults.
2. List it in `kinds.KINDS`, under a key that will never change.
3. In the page, `view = pinning.view(city, "mobility", question, **options)`. Draw from the view, and call
   `pinning.headline(city, view)` for the top of the page, or `pinning.button(city, view)` for a section.

It can then be pinned, refreshed, presented and written in every format.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from hashlib import sha256
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from spatialcrime.city.city import City
from spatialcrime.memo import remembered
from spatialcrime.question.question import Question
from spatialcrime.text import day
from spatialcrime.views.disclosure import Disclosure
from spatialcrime.views.maps import geometry_json
from spatialcrime.views.tables import is_numeric, written
from spatialcrime.views.tiles import Tile


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    frame: pd.DataFrame
    decimals: Mapping[str, int] = field(default_factory=dict)
    """For the columns that do not take two."""
    printed: bool = True
    """False for one too long or wide for a page. The workbook and the GeoPackage have them all."""
    by_area: bool = False
    """Whether its index is the area's row, so that the GeoPackage can give it shapes."""

    @cached_property
    def heads(self) -> list[str]:
        return list(map(str, self.frame))

    @cached_property
    def cells(self) -> list[list[str]]:
        columns = [written(values, self.decimals.get(str(name), 2)) for name, values in self.frame.items()]
        return [list(row) for row in zip(*columns, strict=True)]

    @cached_property
    def numeric(self) -> list[bool]:
        return [is_numeric(values) for _, values in self.frame.items()]

    @cached_property
    def lengths(self) -> list[int]:
        """The room that each column needs, in characters. Long headings and cells wrap."""
        longest = (max(map(len, column), default=0) for column in zip(*self.cells, strict=True))
        heads = (min(len(head), 14 if len(self.heads) < 8 else 7) for head in self.heads)
        return [min(max(cell, head), 40) + 3 for head, cell in zip(heads, longest, strict=True)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Content:
    """All its text is plain. Whoever shows it escapes it."""

    headline: str
    provenance: str
    """The city, the dates and the number of incidents, in a line."""
    source: str
    """The whole question, and the version."""
    warnings: Sequence[str] = ()
    findings: Sequence[str] = ()
    tiles: Sequence[Tile] = ()
    maps: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """Up to three of `maps.paint_state`, by title. A lone map's title may be empty."""
    charts: Sequence[go.Figure] = ()
    """Of lines, markers and upright bars, as `charts.figure` makes them."""
    tables: Sequence[Table] = ()
    footnotes: Sequence[str] = ()
    methods: Sequence[str] = ()
    """For the last page of a handout."""

    @property
    def map(self) -> dict[str, Any]:
        return next(iter(self.maps.values()))

    def table(self, name: str) -> pd.DataFrame:
        return next(table.frame for table in self.tables if table.name == name)

    @property
    def printed_tables(self) -> list[Table]:
        return [table for table in self.tables if table.printed and len(table.frame)]


@dataclass(frozen=True, eq=False)
class DrawnAreas:
    """The areas that a view was drawn on, which the city may since have replaced."""

    ids: Sequence[str]
    geometry: str
    """From `maps.geometry_json`."""

    @cached_property
    def digest(self) -> str:
        return sha256(self.geometry.encode()).hexdigest()[:16]


@remembered
def boundaries_of(city: City) -> DrawnAreas:
    return DrawnAreas(city.areas["id"].tolist(), geometry_json(city).decode())


@dataclass(frozen=True)
class Recipe:
    """Enough to make a view again, from newer data."""

    kind: str
    question: Question
    options: Mapping[str, Any] = field(default_factory=dict)
    engine: str = "fast"


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Content):
    recipe: Recipe
    title: str
    note: str = ""
    made: date
    simulated: bool
    boundaries: DrawnAreas
    fingerprint: str
    """Of the city that it was made from."""
    last_day: date | None
    """That the city then had on record for these crimes."""
    disclosure: Disclosure | None
    unfinished: bool = False
    """Whether some of its fits were still running. Such a view is not pinned or handed out."""

    @property
    def dated_source(self) -> str:
        return f"{self.source} · calculated {day(self.made)}"
