"""Which of all the city's measures go with this crime, over time?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from spatialcrime.analyses.declaration import TREND_FIELDS, Analysis, Engine, Kind
from spatialcrime.analyses.screen.fitting import FALSE_ALARM_CHANCE, Screen, screen_measures
from spatialcrime.analyses.screen.view import every_measure
from spatialcrime.engine.fit import FAST
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Screening(Analysis[Screen]):
    """Tries every measure in turn in the space-time model, with Bonferroni's correction, and returns a Report."""

    engine: Engine = FAST

    asks = TREND_FIELDS
    kinds: ClassVar = {"screen": Kind("Every measure in turn, over time", every_measure)}

    def compute(self) -> Screen:
        return self.run.need(screen_measures(self.question, self.engine))

    def show(self) -> list[Content]:
        return [every_measure(self.run, self.question)]

    def table(self) -> pd.DataFrame:
        return self.found.effects.assign(clear=self.found.effects["p"] < FALSE_ALARM_CHANCE)

    def to_json(self) -> dict[str, Any]:
        return self.about() | {"factors": to_plain(self.table())}
