"""A whole analysis in one file, as docs/architecture.md describes: the areas with the most incidents."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, Kind
from spatialcrime.options import Option
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import computation
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content, Table


@computation("Counting", Question.of_counts)
def count_areas(city, question, progress):
    counts = count_crimes(city, name_selection(city, question).selection, question.start, question.end)
    return pd.DataFrame({"Area": city.areas["label"], "At least": counts.lower}).sort_values(
        "At least", ascending=False
    )


def busiest(run, question, top=3):
    table = run.need(count_areas(question)).head(top)
    return Content(
        headline=f"{table['Area'].iloc[0]} is the busiest.",
        provenance=run.city.name,
        source=f"{run.city.name}, the top {top}",
        tables={"top": Table("The busiest areas", table, {"At least": 0})},
    )


@dataclass(frozen=True, eq=False)
class Busiest(Analysis):
    """Lists the areas with the most incidents, and returns a Report."""

    top: Annotated[int, Option("how many areas to list", "N", parse=int)] = 3

    asks = COUNT_FIELDS
    kinds: ClassVar = {"busiest": Kind("Where it is busiest", busiest)}

    def compute(self):
        return self.run.need(count_areas(self.question))

    def show(self):
        return [busiest(self.run, self.question, self.top)]

    def table(self):
        return self.found.head(self.top)

    def to_json(self):
        return self.about() | {"areas": to_plain(self.table(), "records")}
