"""Covered dates -> years, quarters or months, and what a period that is only partly covered should hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.city.city import Span
from spatialcrime.city.coverage import intersection
from spatialcrime.errors import FitError, InputError
from spatialcrime.privacy.counts import countable_months

UNITS = {"year": "Y", "quarter": "Q", "month": "M"}
FEWEST_PERIODS = 3
# A period with less than this covered says too little about the whole of it.
LEAST_COVERED = 0.25
FEWEST_FOR_SEASONS = 100
_LABELS = {"year": "%Y", "quarter": "Q%q %Y", "month": "%b %Y"}
_DAYS_A_YEAR = 365.25


@dataclass(frozen=True, eq=False)
class Periods:
    by: str
    index: pd.PeriodIndex
    spans: tuple[tuple[Span, ...], ...]
    """The covered dates of each."""

    def __len__(self) -> int:
        return len(self.index)

    @property
    def labels(self) -> list[str]:
        return list(self.index.strftime(_LABELS[self.by]))

    @property
    def lengths(self) -> np.ndarray:
        return np.array([_days([whole_of(period)]) for period in self.index])

    @property
    def covered(self) -> np.ndarray:
        """The share of each one's days."""
        return np.array([_days(spans) for spans in self.spans]) / self.lengths

    @property
    def times(self) -> np.ndarray:
        """The middle of each one's covered dates, in years."""
        return np.array([spans[0][0].toordinal() + spans[-1][1].toordinal() for spans in self.spans]) / 2 / _DAYS_A_YEAR

    @property
    def years(self) -> float:
        return (self.spans[-1][-1][1] - self.spans[0][0][0]).days / 365

    @property
    def season(self) -> np.ndarray:
        """Equal for the periods that fall at the same time of year."""
        return self.index.start_time.month.to_numpy()

    def holding(self, times: pd.Series) -> np.ndarray:
        """The period of each time, which must lie in the covered dates."""
        return np.searchsorted(self.index.start_time.to_numpy("datetime64[s]"), times.to_numpy(), side="right") - 1


def whole_of(period: pd.Period) -> Span:
    return period.start_time.date(), period.end_time.date()


def split(
    spans: tuple[Span, ...], by: str | None, units: Sequence[str] = tuple(UNITS), has_ranges: bool = False
) -> Periods:
    """The periods. Without `by`, they are the longest of the `units` that gives enough.

    With `has_ranges`, years and quarters keep to the dates on which sensitive records count, so that all are alike.
    """
    if by is not None and by not in units:
        raise InputError(f'These counts cannot be split by "{by}". Choose from: {", ".join(units)}.')
    options = {unit: _split(spans, unit, has_ranges and unit != "month") for unit in units}
    enough = [unit for unit, periods in options.items() if len(periods) >= FEWEST_PERIODS]
    chosen = options[by or next(iter(enough), units[-1])]
    if len(chosen) < FEWEST_PERIODS:
        raise FitError(
            f"A trend takes at least {FEWEST_PERIODS} {chosen.by}s, and these dates have {len(chosen)}. "
            + (f"Split them by {enough[0]}, or choose a longer period." if enough else "It needs a longer record.")
        )
    return chosen


def _split(spans: tuple[Span, ...], by: str, has_ranges: bool) -> Periods:
    index = pd.period_range(spans[0][0], spans[-1][1], freq=UNITS[by])
    covered = [intersection(spans, [whole_of(period)]) for period in index]
    covered = list(map(countable_months, covered)) if has_ranges else covered
    kept = Periods(by, index, tuple(covered)).covered >= LEAST_COVERED
    return Periods(by, index[kept], tuple(spans for spans, keep in zip(covered, kept, strict=True) if keep))


def seasonal_shares(periods: Periods, rows: pd.DataFrame, areas: int) -> tuple[np.ndarray, np.ndarray]:
    """The share of a whole period's incidents that falls on its covered dates, in the city and in each area.

    It is taken from the same dates of the complete years. `rows` has a period, a time, an area and a weight.
    """
    city, complete = periods.covered, periods.covered == 1
    by_area = np.tile(city[:, None], areas)
    for partial in np.flatnonzero(~complete):
        others = rows[(complete & (periods.season == periods.season[partial]))[rows["period"]]].dropna()
        if others["weight"].sum() < FEWEST_FOR_SEASONS:
            continue
        day = _day_of_year(others["time"].dt)
        inside = np.any([day.between(_day_of_year(a), _day_of_year(b)) for a, b in periods.spans[partial]], axis=0)
        cell = pd.factorize(others["period"], sort=True)[0] * areas + others["area"]
        part, whole = (
            np.bincount(cell, weights, others["period"].nunique() * areas).reshape(-1, areas).clip(min=0)
            for weights in (others["weight"] * inside, others["weight"])
        )
        if 0 < part.sum() < whole.sum():
            city[partial], by_area[partial] = part.sum() / whole.sum(), _own_shares(part, whole)
    return city, by_area


def _own_shares(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Each area's, drawn toward the city's unless its own seasons repeat from year to year. A row per year."""
    gaps = part - whole * part.sum(axis=1, keepdims=True) / whole.sum(axis=1, keepdims=True).clip(min=1)
    pairs = (whole.sum(axis=0) ** 2).sum() - (whole**2).sum()
    lasting = max((gaps.sum(axis=0) ** 2).sum() - (gaps**2).sum(), 0) / max(pairs, 1)
    passing = max(((gaps**2).sum() - lasting * (whole**2).sum()) / whole.sum(), 1e-6)
    return (part.sum() / whole.sum() + gaps.sum(axis=0) * lasting / (lasting * whole.sum(axis=0) + passing)).clip(
        0.01, 1
    )


def _day_of_year(day: Any) -> Any:
    """The same in a leap year."""
    return 100 * day.month + day.day


def _days(spans: Sequence[Span]) -> int:
    return sum((last - first).days + 1 for first, last in spans)
