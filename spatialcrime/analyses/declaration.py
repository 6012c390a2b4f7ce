"""What an analysis declares. Its Python call, subcommand, JSON, terminal text and pins all come from that."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.engine.fit import ENGINES, FAST, Progress
from spatialcrime.engine.models.catalog import BYM
from spatialcrime.filters import FILTER_OPTIONS
from spatialcrime.options import Option
from spatialcrime.question.question import FIELDS, Question
from spatialcrime.runner import Runner
from spatialcrime.views.terminal import as_text
from spatialcrime.views.view import Content

Engine = Annotated[str, Option(f"default: {FAST}", choices=ENGINES)]
District = Annotated[str | None, Option("one district, by its name or number; default: the whole city", "NAME")]
DistrictsLayer = Annotated[str | None, Option("a boundary file's or a district column's; default: the first", "NAME")]

# The fields of the question that a subcommand offers.
COUNT_FIELDS = {field: FIELDS[field] for field in ("crimes", "start", "end", *FILTER_OPTIONS)}
MODEL_FIELDS = {field: option for field, option in FIELDS.items() if field not in ("city", "by", "growth")}
TREND_FIELDS = {field: option for field, option in FIELDS.items() if field != "city"} | {
    "model": Option("relative risk over time is always from BYM", name="model", choices=[BYM])
}


@dataclass(frozen=True)
class Kind:
    """A kind of view, which can be pinned, presented and handed out."""

    title: str
    content: Callable[..., Content]
    """`content(run, question, **options)`. The options are JSON values and are stored, so new ones need defaults."""
    has_slider: bool = False
    """Whether a presentation offers the commuting cutoff."""
    needs_ties: bool = False
    counts_every_type: bool = False


@dataclass(frozen=True, eq=False)
class Report:
    """An analysis's answer for a notebook."""

    headline: str
    table: pd.DataFrame
    details: dict[str, Any]
    """What the command prints as JSON."""
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Analysis[Found](ABC):
    """One run of an analysis. A subclass's own fields, each annotated with an Option, are its options."""

    question: Question
    _: KW_ONLY
    city: City
    progress: Progress | None = None
    engine = FAST

    asks: ClassVar[Mapping[str, Option]] = MODEL_FIELDS
    needs_crime: ClassVar[bool] = True
    """Whether its command does."""
    kinds: ClassVar[Mapping[str, Kind]]
    """Pins store the keys, so those never change."""
    unlisted_tables: ClassVar[Collection[str]] = ()
    """The keys of those that the terminal leaves out, besides the ones by area."""

    @abstractmethod
    def compute(self) -> Found:
        """Asks `self.run` for the work. The other methods have it as `self.found`."""

    @abstractmethod
    def show(self) -> Sequence[Content]:
        """The views that the terminal prints, the main one first."""

    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main table, for a notebook."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The figures, as plain data."""

    def remarks(self) -> Sequence[str]:
        """Last lines for the terminal, which has no tabs or buttons to hold them."""
        return ()

    @cached_property
    def run(self) -> Runner:
        return Runner(self.city, self.engine, self.progress)

    @cached_property
    def found(self) -> Found:
        return self.compute()

    @cached_property
    def contents(self) -> Sequence[Content]:
        # The computing comes first, since it runs side by side what the views would ask for in turn.
        _ = self.found
        return self.show()

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.to_json()

    @cached_property
    def text(self) -> str:
        return as_text(self.contents, self.unlisted_tables, self.remarks())

    def about(self, content: Content | None = None) -> dict[str, Any]:
        """The keys that every JSON object has, from the main view or another."""
        content = content or self.contents[0]
        notes = [*content.warnings, *content.footnotes]
        return {"provenance": content.source, "simulated": self.city.simulated, "notes": notes}

    def result(self) -> Any:
        """What the Python call returns."""
        return Report(self.contents[0].headline, self.table(), self.details, self.text)
