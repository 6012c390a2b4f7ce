"""How does each district stand, and what changed in it lately?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import Analysis, DistrictsLayer, Engine, Kind
from spatialcrime.analyses.districts import compstat_view, page_view, risk_view
from spatialcrime.analyses.districts.compstat import CompStat, count_compstat
from spatialcrime.analyses.districts.roll_up import RollUp, roll_up
from spatialcrime.city.districts.layers import name_layer
from spatialcrime.engine.fit import FAST
from spatialcrime.runner import Outcome, fit_request
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Districts(Analysis[RollUp]):
    """Rolls risk up to a layer of districts, adds their CompStat sheet, and returns a Report."""

    layer: DistrictsLayer = None
    engine: Engine = FAST

    kinds: ClassVar = {
        "districts": Kind("How each district stands", risk_view.risk_by_district, has_slider=True),
        "compstat": Kind("CompStat sheet", compstat_view.compstat_sheet, counts_every_type=True),
        "district": Kind("The district’s page", page_view.district_page, counts_every_type=True),
    }
    unlisted_tables = ("highest", "every_sheet")

    def compute(self) -> RollUp:
        layer = name_layer(self.city, self.layer)
        return roll_up(self.run.need(fit_request(self.question, self.engine)), layer)

    @cached_property
    def sheet(self) -> Outcome[CompStat]:
        """Counts without dates have a risk by district, and no sheet."""
        (outcome,) = self.run.gather([count_compstat(self.question, self.found.layer)]).values()
        return outcome

    def show(self) -> list[Content]:
        asked = self.run, self.question, self.layer
        sheets = [compstat_view.compstat_sheet(*asked)] if isinstance(self.sheet, CompStat) else []
        return [risk_view.risk_by_district(*asked, most=len(self.found.districts)), *sheets]

    def remarks(self) -> list[str]:
        return [] if isinstance(self.sheet, CompStat) else [str(self.sheet)]

    def table(self) -> pd.DataFrame:
        return self.contents[0].tables["districts"].frame

    def to_json(self) -> dict[str, Any]:
        return self.about() | {
            "layer": self.found.layer,
            "districts": to_plain(self.found.districts.set_index("name")),
            "compstat": self._plain(self.sheet, self.contents[1]) if isinstance(self.sheet, CompStat) else None,
        }

    def _plain(self, sheet: CompStat, shown: Content) -> dict[str, Any]:
        against = next(iter(compstat_view.comparisons(sheet)))
        return {
            "today": str(sheet.chosen.today),
            "against": against,
            "by_district": to_plain(shown.tables["sheet"].frame, "records"),
            "by_crime": to_plain(shown.tables["every_sheet"].frame, "records"),
            "ranges": to_plain(compstat_view.ranges(sheet, against), "records"),
            "notes": self.about(shown)["notes"],
        }
