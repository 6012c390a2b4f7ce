"""Where is it high and gaining on the city, or low and falling behind it?"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import TREND_FIELDS, Analysis, Engine, Kind
from spatialcrime.analyses.spots.classes import AGAINST, CITY, COLD, HOT, Spots, find_spots
from spatialcrime.analyses.spots.views import spot_map, trend
from spatialcrime.analyses.spots.wording import false_flags, group_rates
from spatialcrime.engine.diagnostics import convergence_verdict
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import InputError
from spatialcrime.options import Option
from spatialcrime.text import listed
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class HotSpots(Analysis[Spots]):
    """Finds hot and cold spots over time, and returns a Report."""

    against: Annotated[str, Option(f"what growth is measured against; default: {CITY}", choices=AGAINST)] = CITY
    engine: Engine = FAST

    asks = TREND_FIELDS
    kinds: ClassVar = {
        "spots": Kind("Hot and cold spots", spot_map, has_slider=True),
        "trend": Kind("Level and trend", trend, has_slider=True),
    }

    def compute(self) -> Spots:
        if self.against not in AGAINST:
            raise InputError(f'Growth cannot be measured against "{self.against}". Choose from: {listed(AGAINST)}.')
        return self.run.need(find_spots(self.question, self.engine))

    def show(self) -> list[Content]:
        return [spot_map(self.run, self.question, self.against), trend(self.run, self.question, self.against)]

    def remarks(self) -> list[str]:
        return list(map(convergence_verdict, self.found.diagnostics))

    def table(self) -> pd.DataFrame:
        areas = self.found.flagged(self.against)
        return areas.assign(spot=areas["flag"].map({HOT: "hot", COLD: "cold"})).rename(columns={"flag": "class"})

    def to_json(self) -> dict[str, Any]:
        spots, areas = self.found, self.found.flagged(self.against)
        (rates, unit), (growth, lower, upper) = group_rates(spots, areas), spots.city_growth().tolist()
        return self.about() | {
            "by": spots.periods.by,
            "periods": spots.periods.labels,
            "against": self.against,
            "growth_per": spots.step,
            "city_growth": growth,
            "city_growth_lower": lower,
            "city_growth_upper": upper,
            "expected_false_flags": false_flags(areas),
            "rates": {"unit": unit, **to_plain(rates, "columns")},
            "hyperparameters": {name: to_plain(found) for name, found in spots.hyperparameters.items()},
            "areas": to_plain(self.table().set_index("id")),
        }
