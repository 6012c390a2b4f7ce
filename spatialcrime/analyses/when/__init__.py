"""On which days, and at which hours?"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, District, DistrictsLayer, Kind
from spatialcrime.analyses.when.counting import Timing, count_times
from spatialcrime.analyses.when.view import when
from spatialcrime.filters import DAYS
from spatialcrime.options import Option
from spatialcrime.question.places import name_place
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class When(Analysis[Timing]):
    """Counts incidents by day and hour, sets each week against its usual range, and returns a Report."""

    district: District = None
    layer: DistrictsLayer = None
    area: Annotated[str | None, Option("one area, by its id or name", "ID")] = None

    asks = COUNT_FIELDS
    kinds: ClassVar = {"when": Kind("When it happens", when)}
    unlisted_tables = ("weeks", "hours")

    def compute(self) -> Timing:
        return self.run.need(count_times(self.question, name_place(self.city, self.district, self.layer, self.area)))

    def show(self) -> list[Content]:
        return [when(self.run, self.question, self.district, self.layer, self.area)]

    def table(self) -> pd.DataFrame:
        return self.contents[0].tables["hours"].frame

    def to_json(self) -> dict[str, Any]:
        found = self.found
        return self.about() | {
            "place": found.place.name,
            "incidents": found.total,
            "untimed": found.untimed,
            "grid": None if found.grid is None else dict(zip(DAYS, found.grid.round(6).tolist(), strict=True)),
            "peak_hours": found.peak_hours and vars(found.peak_hours),
            "peak_days": found.peak_days and vars(found.peak_days),
            "weeks": to_plain(found.weeks.astype({"ending": str}), "records"),
        }
