"""Did what we tried work, or did crime just move?"""

from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, Kind
from spatialcrime.analyses.initiatives.effect import UNCLEAR, Effect
from spatialcrime.analyses.initiatives.evaluation import Evaluation, evaluate
from spatialcrime.analyses.initiatives.view import did_it_work, question_of
from spatialcrime.city import initiatives
from spatialcrime.city.initiatives import Initiative
from spatialcrime.errors import InputError
from spatialcrime.options import Option
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.text import parse_date
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Initiatives(Analysis[Evaluation]):
    """Says whether crime fell in an initiative's places and the ring around them, and returns a Report."""

    places: Annotated[str | Path | None, Option("polygons, points, lines, or a table of area ids", "FILE")] = None
    first_day: Annotated[date | str | None, Option("its first day", "DATE", "start")] = None
    last_day: Annotated[date | str | None, Option("its last day; default: the record's", "DATE", "end")] = None
    initiative: Annotated[str | None, Option("a saved one, in place of the crime, places and dates", "NAME")] = None
    save: Annotated[str | None, Option("keep it with the city, under this name", "NAME")] = None

    asks: ClassVar = {field: option for field, option in COUNT_FIELDS.items() if field != "start"}
    kinds: ClassVar = {"initiative": Kind("Did it work?", did_it_work, counts_every_type=True)}
    needs_crime = False
    unlisted_tables = ("series",)

    @cached_property
    def asked(self) -> Initiative:
        if self.initiative and not (self.places or self.first_day or self.last_day or self.save):
            return initiatives.named(self.city.name, self.initiative)
        if self.initiative or not (self.places and self.first_day):
            raise InputError("Give either places and a start, or a saved initiative.", "places", "start", "initiative")
        # The readers would slow the start of every page that lists the analyses.
        from spatialcrime.importing.geography.initiative_places import read_places

        first, last = (parse_date(str(day)[:10]) if day else None for day in (self.first_day, self.last_day))
        assert first
        aim, where = name_selection(self.city, self.question).selection, read_places(self.city, Path(self.places))
        name = (self.save or "").strip() or Path(self.places).stem
        return Initiative(name, first, last, crimes=aim.crimes, filter=aim.filter, **where)

    @cached_property
    def aimed(self) -> Question:
        """A saved initiative is judged on its own crime and filter, unless others are asked about."""
        if self.initiative and self.question.selection == Question(self.city.name).selection:
            return replace(question_of(self.city, self.asked), end=self.question.end)
        return self.question

    def compute(self) -> Evaluation:
        found = self.run.need(evaluate(self.aimed, self.asked))
        if self.save:
            initiatives.add(self.city.name, self.asked)
        return found

    def show(self) -> list[Content]:
        return [did_it_work(self.run, self.aimed, self.asked.to_plain())]

    def table(self) -> pd.DataFrame:
        return self.contents[0].tables["series" if self.found.results else "plans"].frame

    def to_json(self) -> dict[str, Any]:
        results = self.found.results
        plain = _plain(results.inside) if results else {"verdict": UNCLEAR, "ratio": None, "prevented": None}
        displacement = results and results.displacement
        return (
            self.about()
            | plain
            | {
                "dates": results and [str(results.dates[0][0]), str(results.dates[-1][1])],
                "nearby": results and results.ring and _plain(results.ring) | asdict(results.ring.prevented),
                "displacement": displacement
                and {"difference": displacement.difference, "se": displacement.standard_error, **asdict(displacement)},
                "earlier": list(map(_plain, results.replays)) if results else [],
                "detectable": to_plain(self.found.plans, "records"),
            }
        )


def _plain(effect: Effect) -> dict[str, Any]:
    return {"verdict": effect.verdict, **asdict(effect)}
