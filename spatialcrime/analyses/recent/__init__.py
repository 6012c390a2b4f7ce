"""What changed lately?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, Kind
from spatialcrime.analyses.recent.counting import Comparison, Recent, recent_by_area
from spatialcrime.analyses.recent.view import all_areas, by_place, change
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class RecentChange(Analysis[Recent]):
    """Compares the last 7 and 28 days and the year to date with earlier ones, and returns a Report."""

    asks = COUNT_FIELDS
    kinds: ClassVar = {"change": Kind("What changed lately", change)}

    def compute(self) -> Recent:
        return self.run.need(recent_by_area(self.question))

    def show(self) -> list[Content]:
        return [change(self.run, self.question)]

    def table(self) -> pd.DataFrame:
        return all_areas(self.found)

    def to_json(self) -> dict[str, Any]:
        comparisons = list(map(self._plain, self.found.comparisons))
        return self.about() | {"today": str(self.found.today), "comparisons": comparisons}

    def _plain(self, comparison: Comparison) -> dict[str, Any]:
        now, earlier = comparison.now, comparison.earlier
        return {
            "window": comparison.window,
            "against": comparison.against,
            "dates": list(map(str, comparison.dates)),
            "earlier_dates": list(map(str, comparison.earlier_dates)),
            "city": {"now": now.whole_city, "earlier": earlier and earlier.whole_city, "flag": comparison.city_flag},
            "left_out": {"now": now.left_out, "earlier": earlier and earlier.left_out},
            "areas": to_plain(by_place(comparison).set_axis(self.found.areas["id"])),
        }
