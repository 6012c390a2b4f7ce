"""Which blocks, at which hours, in the next four weeks?"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd
from shapely.geometry import mapping

from spatialcrime.analyses.declaration import COUNT_FIELDS, Analysis, District, DistrictsLayer, Kind
from spatialcrime.analyses.outlook import view
from spatialcrime.analyses.outlook.backtest import track_record
from spatialcrime.analyses.outlook.places import Listed
from spatialcrime.analyses.outlook.record_view import outlook_record
from spatialcrime.analyses.outlook.totals import Totals
from spatialcrime.options import Option
from spatialcrime.question.places import Place, name_place
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Outlook(Analysis[tuple[Totals, Listed]]):
    """Lists the places where the next incidents are likeliest, with the counts to expect, and returns a Report."""

    horizon: Annotated[int, Option(f"the days ahead; default: {view.HORIZON}", "DAYS", parse=int)] = view.HORIZON
    top: Annotated[int, Option(f"how many places; default: {view.TOP}", "N", parse=int)] = view.TOP
    land: Annotated[float | None, Option("in place of that, the share of the land to list", "0.05", parse=float)] = None
    district: District = None
    layer: DistrictsLayer = None
    backtest: Annotated[bool, Option("also test it on the last 26 four-week spells")] = False

    asks = COUNT_FIELDS
    kinds: ClassVar = {
        "outlook": Kind("Where next", view.outlook, counts_every_type=True),
        "outlook_record": Kind("Does the outlook work?", outlook_record, counts_every_type=True),
    }
    unlisted_tables = ("first_places", "every_place", "rounds")

    @property
    def place(self) -> Place:
        return name_place(self.city, self.district, self.layer)

    def compute(self) -> tuple[Totals, Listed]:
        return view.work(self.run, self.question, self.place, self.layer, self.horizon, self.top, self.land)

    def show(self) -> list[Content]:
        asked = self.run, self.question, self.district, self.layer
        main = view.outlook(*asked, self.horizon, self.top, self.land)
        return [main, outlook_record(*asked)] if self.backtest else [main]

    def table(self) -> pd.DataFrame:
        return self.contents[0].tables["every_place"].frame

    def to_json(self) -> dict[str, Any]:
        totals, listed = self.found
        counts = to_plain(totals.table, "records")
        plain = to_plain(pd.DataFrame(listed.places.drop(columns=["geometry", "area", "hours"])), "records")
        places = [
            own | {"geometry": mapping(shape), "peak_hours": peak and vars(peak)}
            for own, shape, peak in zip(plain, listed.places.geometry, listed.places["hours"], strict=True)
        ]
        return self.about() | {
            "today": str(listed.today),
            "horizon": self.horizon,
            "city": counts[0],
            "districts": counts[1:],
            "places": places,
            "land_share": listed.land_share,
            "incident_share": listed.incident_share,
            "backtest": self._tested() if self.backtest else None,
        }

    def _tested(self) -> dict[str, Any]:
        record = self.run.need(track_record(self.question, self.place))
        scores = record.hit_rates.stack().reset_index(name="hit_rate")
        return {
            "scores": to_plain(scores, "records"),
            "rival": record.rival,
            **vars(record.gain),
            "coverage": self.found[0].held.mean().item(),
        }
