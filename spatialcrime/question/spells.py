"""A record cut into spells of equal length, such as weeks, that end on a given day."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from spatialcrime.city.city import Span
from spatialcrime.city.coverage import intersection


@dataclass(frozen=True, eq=False)
class Spells:
    days: int
    spans: list[Span]
    is_covered: np.ndarray
    """Whether the record has all of each."""

    @classmethod
    def until(cls, today: date, days: int, covered: tuple[Span, ...]) -> Spells:
        """As many as the record has room for, the earliest first."""
        ends = [today - timedelta(days * back) for back in range(((today - covered[0][0]).days + 1) // days)]
        spans = [(end - timedelta(days - 1), end) for end in reversed(ends)]
        return cls(days, spans, np.array([intersection(covered, [span]) == (span,) for span in spans], bool))

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def last_days(self) -> list[date]:
        return [last for _, last in self.spans]

    def holding(self, times: pd.Series) -> np.ndarray:
        """The spell of each time. It is negative before the first, and past the last after it."""
        first = np.datetime64(self.spans[0][0] if self.spans else date.max)
        return (times.to_numpy().astype("datetime64[D]") - first).astype(int) // self.days

    def count(self, rows: pd.DataFrame) -> np.ndarray:
        """The sums of the rows' weights, and NaN for a spell that is not covered."""
        spell = self.holding(rows["time"])
        inside = (spell >= 0) & (spell < len(self))
        counts = np.bincount(spell[inside], rows["weight"][inside], len(self)).clip(min=0)
        return np.where(self.is_covered, counts, np.nan)
