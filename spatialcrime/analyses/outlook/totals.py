"""How many incidents to expect in the city and in each district, and how often such ranges have held."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spatialcrime.analyses.outlook.data import known_dates
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.seasonal import next_band
from spatialcrime.errors import FitError
from spatialcrime.question.counts import fine_records
from spatialcrime.question.places import WHOLE_CITY
from spatialcrime.question.question import Question
from spatialcrime.question.spells import Spells
from spatialcrime.runner import computation

COVERAGE, TESTED_SPELLS, FEWEST_EARLIER = 0.95, 26, 3


@dataclass(frozen=True, eq=False)
class Totals:
    table: pd.DataFrame
    """name, expected, lower, upper and latest: the whole city's, then each district's."""
    counts: np.ndarray
    """By spell and row of the table."""
    horizon: int
    has_small: bool
    """Whether any district leaves out sensitive records."""

    @cached_property
    def held(self) -> np.ndarray:
        """By earlier spell and row of the table, whether the range made then held."""
        tested = np.flatnonzero(np.isfinite(self.counts[:, 0]))[FEWEST_EARLIER:][-TESTED_SPELLS:]
        bands = {spell: next_band(self.counts[:spell], self.horizon, COVERAGE) for spell in tested}
        held = [(own.lower <= self.counts[spell]) & (self.counts[spell] <= own.upper) for spell, own in bands.items()]
        return np.reshape(held, (-1, len(self.table)))


@computation("The counts to expect", Question.of_counts)
def expect_totals(city: City, question: Question, progress: Progress | None, layer: str | None, horizon: int) -> Totals:
    selection, today, covered = known_dates(city, question)
    spells, rows = Spells.until(today, horizon, covered), fine_records(city, selection, covered, layer=layer)
    if not spells.is_covered.any():
        raise FitError(f"The record of {selection} is shorter than the {horizon} days to look ahead.")
    names = district_layers(city)[layer]["name"].tolist() if layer else []
    parts = dict(list(rows.groupby("area"))) if layer else {}
    counts = np.column_stack(
        [spells.count(rows), *(spells.count(parts.get(row, rows[:0])) for row in range(len(names)))]
    )
    band = next_band(counts, horizon, COVERAGE)
    table = pd.DataFrame({"name": [WHOLE_CITY, *names], **vars(band), "latest": counts[-1]})
    return Totals(table, counts, horizon, len(names) in parts)
