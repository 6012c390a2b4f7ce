"""A view: one finding with its words, maps, charts and tables. Pages, the terminal, pins and files all draw it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from hashlib import sha256
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from spatialcrime.city.city import City
from spatialcrime.engine.fit import FAST
from spatialcrime.memo import remembered
from spatialcrime.question.question import Question
from spatialcrime.text import day
from spatialcrime.views.disclosure import Disclosure
from spatialcrime.views.maps import Bounds, geometry_json
from spatialcrime.views.streets import streets_json
from spatialcrime.views.tables import is_numeric, written
from spatialcrime.views.tiles import Tile

type Maps = Mapping[str, dict[str, Any]]
"""Up to three of `maps.paint_state`, by title. A lone map's title may be empty."""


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
class Words:
    """All its text is plain. Whoever shows it escapes it."""

    headline: str
    provenance: str
    """The city, the dates and the number of incidents, in a line."""
    source: str
    """The whole question, and the version."""
    warnings: Sequence[str] = ()
    findings: Sequence[str] = ()
    tiles: Sequence[Tile] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    """Pages find them by these keys, which are not shown or stored."""
    footnotes: Sequence[str] = ()
    methods: Sequence[str] = ()
    """For the last page of a handout."""
    is_poster: bool = False
    """Whether it prints as one page that stands alone."""

    @property
    def printed_tables(self) -> list[Table]:
        return [table for table in self.tables.values() if table.printed and len(table.frame)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Content(Words):
    """What an analysis makes of a view. Its pictures are drawn on demand, since the terminal has no use for them."""

    maps: Callable[[], Maps] = dict
    charts: Callable[[], Sequence[go.Figure]] = list
    """Of lines, markers, upright bars and grids of cells, as `charts.figure` makes them."""
    title: str = ""
    """In place of its kind's."""
    captions: Sequence[str] = ()
    """The footnotes that are about the pictures."""


@dataclass(frozen=True, eq=False)
class DrawnAreas:
    """The areas that a view was drawn on, which the city may since have replaced."""

    ids: Sequence[str]
    geometry: str
    """From `maps.geometry_json`."""
    streets: str = ""
    """From `streets_json`. A pin does not store them, and is drawn with the city's."""

    @cached_property
    def id_by_label(self) -> dict[str, str]:
        areas = (feature["properties"] for feature in json.loads(self.geometry)["features"])
        return {area["label"]: self.ids[area["area"]] for area in areas}

    @cached_property
    def digest(self) -> str:
        return _digest(self.geometry)

    @cached_property
    def streets_digest(self) -> str:
        return self.streets and _digest(self.streets)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


@remembered
def boundaries_of(city: City) -> DrawnAreas:
    return DrawnAreas(city.areas["id"].tolist(), geometry_json(city).decode(), streets_json(city))


@dataclass(frozen=True)
class Recipe:
    """Enough to make a view again, from newer data."""

    kind: str
    question: Question
    options: Mapping[str, Any] = field(default_factory=dict)
    engine: str = FAST
    bounds: Bounds | None = None
    """What its maps were zoomed to."""


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Words):
    maps: Maps
    charts: Sequence[go.Figure]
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

    def zoomed(self, bounds: Bounds | None) -> View:
        """With its maps on these bounds, if there are any."""
        if bounds is None:
            return self
        maps = {title: state | {"bounds": bounds} for title, state in self.maps.items()}
        return replace(self, maps=maps, recipe=replace(self.recipe, bounds=bounds))

    @property
    def map(self) -> dict[str, Any]:
        return next(iter(self.maps.values()))

    @property
    def dated_source(self) -> str:
        return f"{self.source} · calculated {day(self.made)}"
