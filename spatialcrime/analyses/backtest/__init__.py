"""Would the map have worked?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from spatialcrime.analyses.backtest.scoring import Backtest, run_backtest
from spatialcrime.analyses.backtest.view import against_past_counts
from spatialcrime.analyses.declaration import TREND_FIELDS, Analysis, Engine, Kind
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import InputError
from spatialcrime.views.tables import to_plain
from spatialcrime.views.view import Content


@dataclass(frozen=True, eq=False)
class Backtesting(Analysis[Backtest]):
    """Scores the model's map on later periods, beside ranking by past counts, and returns a Report."""

    engine: Engine = FAST

    asks = TREND_FIELDS
    kinds: ClassVar = {"backtest": Kind("Does the map work?", against_past_counts, counts_every_type=True)}
    unlisted_tables = ("rounds",)

    def compute(self) -> Backtest:
        if self.engine != FAST:
            raise InputError("A back-test refits the models many times, so it takes only the fast engine.", "engine")
        return self.run.need(run_backtest(self.question))

    def show(self) -> list[Content]:
        return [against_past_counts(self.run, self.question)]

    def table(self) -> pd.DataFrame:
        return self.found.table

    def to_json(self) -> dict[str, Any]:
        found = self.found
        return self.about() | {
            "winner": found.winner,
            "tested": found.tested,
            "scores": to_plain(found.table, "records"),
            "rounds": to_plain(found.rounds, "records"),
            "gains": {name: {"gain": gain.gain, "se": gain.standard_error} for name, gain in found.gains.items()},
        }
