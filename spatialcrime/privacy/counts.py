"""Records -> protected counts. Whatever is computed from these alone needs no rule of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

# The size from which HIPAA's safe harbor lets a place be named.
LARGE_RESIDENTS = 20_000
# A park, an airport or a stray code has fewer, and no commander should lose exact counts to it.
UNINHABITED_RESIDENTS = 100
BAND_WIDTH, FEWEST_MONTHS = 5, 3
type Spans = Sequence[tuple[date, date]]
"""First and last days, in order. An empty one stands for all of a record that has no dates."""


@dataclass(frozen=True, eq=False)
class Counts:
    """The arrays have an entry per place. NaN is unknown."""

    lower: np.ndarray
    upper: np.ndarray
    """Equal to `lower` where the count is exact."""
    estimate: np.ndarray
    """One value in each range, all equally far along it, so that they add up to what the places are known to hold."""
    total: int
    """In all the places, exactly."""
    left_out: int
    """Of that total, the sensitive records that are in no place's count."""
    unplaced: int

    @property
    def limits(self) -> np.ndarray:
        return np.array([self.lower, self.upper])

    @property
    def is_range(self) -> np.ndarray:
        return self.upper > self.lower

    @property
    def whole_city(self) -> int:
        return self.total + self.unplaced

    @classmethod
    def summed(cls, parts: Sequence[Counts]) -> Counts:
        """The counts added up over periods. A place is unknown only if it is so in all of them."""
        arrays = np.array([(part.lower, part.upper, part.estimate) for part in parts])
        lower, upper, estimate = np.where(np.isnan(arrays).all(axis=0), np.nan, np.nansum(arrays, axis=0))
        total, left_out, unplaced = (sum(getattr(part, n) for part in parts) for n in ("total", "left_out", "unplaced"))
        return cls(lower, upper, estimate, total, left_out, unplaced)


def large_places(residents: np.ndarray) -> np.ndarray:
    """Which of the places that divide a city are large. NaN residents are unknown.

    The city's total less the large places' is the small ones'. If that would show too much, the smallest large place
    joins them.
    """
    is_large = residents >= LARGE_RESIDENTS
    if is_large.any() and not _may_be_exact(np.nansum(rest := residents[~is_large]), np.isnan(rest).any()):
        is_large[np.where(is_large, residents, np.inf).argmin()] = False
    return is_large


def large_districts(residents: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Which districts are large, from the areas' residents, and the share of each area, a row, that is in each
    district.

    A district's total less its large areas' is its small areas', so that must not show too much either.
    """
    known, is_small = np.nan_to_num(residents), ~large_places(residents)
    totals, has_unknown = known @ shares, np.isnan(residents) @ shares > 0.5
    is_safe = _may_be_exact((known * is_small) @ shares, has_unknown) | (totals < LARGE_RESIDENTS)
    return large_places(np.where(is_safe & ~(has_unknown & (totals == 0)), totals, np.nan))


def _may_be_exact(residents: Any, has_unknown: Any) -> Any:
    """Whether some small places' count together may be exact."""
    return (residents >= LARGE_RESIDENTS) | ((residents < UNINHABITED_RESIDENTS) & ~has_unknown)


def band(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits of 0, 1 to 4, 5 to 9 and so on."""
    floor = counts // BAND_WIDTH * BAND_WIDTH
    return np.maximum(floor, np.minimum(counts, 1)), np.where(counts == 0, 0, floor + BAND_WIDTH - 1)


def countable_months(spans: Spans) -> tuple[tuple[date, date], ...]:
    """The whole calendar months among these dates, if there are enough of them for a small place."""
    edges = np.array([(first - timedelta(1), last + timedelta(1)) for first, last in spans], "datetime64[M]")
    starts, stops = edges.reshape(-1, 2).T + np.array([[1], [0]], "timedelta64[M]")
    if (stops - starts).astype(int).clip(min=0).sum() < FEWEST_MONTHS:
        return ()
    return tuple(
        (start.item(), stop.item() - timedelta(1)) for start, stop in zip(starts, stops, strict=True) if start < stop
    )


def with_places_hidden(records: pd.DataFrame, is_large: np.ndarray) -> pd.DataFrame:
    """For questions finer than months: a small place's sensitive records move to one past the last place."""
    is_hidden = _is_in_small_place(records, is_large)
    return records.assign(area=records["area"].mask(is_hidden, len(is_large))) if is_hidden.any() else records


class ProtectedCounter:
    """Counts one selection of records by place, for any dates.

    `records` has time, weight, sensitive and area: the place's number, or -1 for none. A sensitive record that is one
    past the last place is in some other small place, and counts only in the total. If the selection `is_filtered`, a
    small place's sensitive records never count there.
    """

    def __init__(self, records: pd.DataFrame, is_large: np.ndarray, is_filtered: bool = False) -> None:
        is_hidden = _is_in_small_place(records, is_large)
        self._exact, self._hidden = (_Sums(records, rows, len(is_large) + 1) for rows in (~is_hidden, is_hidden))
        self._is_large, self.is_filtered = is_large, is_filtered
        self.has_ranges = bool(is_hidden.any()) and not is_filtered
        """Whether any small place has a sensitive record that counts there over whole months."""
        self.has_only_ranges = bool(is_hidden.any() and records["sensitive"].all())
        """Whether small places have nothing to show for a short period."""

    def exact(self, spans: Spans) -> np.ndarray:
        """Exact counts, without small places' sensitive records."""
        # Withdrawals of reports from before the record began can take a place below zero.
        return self._exact.during(spans)[1:-1].clip(min=0)

    def whole_city(self, spans: Spans) -> int:
        return max(int(np.nansum(self._exact.during(spans) + self._hidden.during(spans))), 0)

    def count(self, spans: Spans) -> Counts:
        exact, hidden = self._exact.during(spans), self._hidden.during(spans)[1:]
        unplaced, total = max(int(exact[0]), 0), max(int(np.nansum(exact[1:]) + np.nansum(hidden)), 0)
        exact, months = exact[1:-1].clip(min=0), countable_months(spans)
        if (months or not spans) and not self.is_filtered:
            banded = self._hidden.during(months)[1:-1]
        else:
            banded = np.zeros(len(exact))
            # A zero would say that nothing happened.
            exact[~self._is_large & self.has_only_ranges] = np.nan
        lower, upper = band(banded.clip(min=0))
        along = np.clip((np.nansum(banded) - np.nansum(lower)) / max(np.nansum(upper - lower), 1), 0, 1)
        left_out = max(int(np.nansum(hidden) - np.nansum(banded)), 0)
        return Counts(exact + lower, exact + upper, exact + lower + along * (upper - lower), total, left_out, unplaced)


def _is_in_small_place(records: pd.DataFrame, is_large: np.ndarray) -> np.ndarray:
    return records["sensitive"].to_numpy() & ~np.append(is_large, [False, True])[records["area"].to_numpy()]


class _Sums:
    """Some of the records, in order of time."""

    def __init__(self, records: pd.DataFrame, chosen: np.ndarray, places: int) -> None:
        times = records["time"].to_numpy("datetime64[s]").view(np.int64)[chosen]
        rows = np.flatnonzero(chosen)[order := np.argsort(times)]
        self._times, self._size = times[order], places + 1
        self._slots, self._weights = records["area"].to_numpy()[rows] + 1, records["weight"].to_numpy()[rows]

    def during(self, spans: Spans) -> np.ndarray:
        """The counts by place, after those in none."""
        edges = np.array([(first, last + timedelta(1)) for first, last in spans], "datetime64[s]").view(np.int64)
        stretches = [slice(*ends) for ends in np.searchsorted(self._times, edges)] or [slice(None)]
        sums = (np.bincount(self._slots[rows], self._weights[rows], self._size).astype(float) for rows in stretches)
        return reduce(np.add, sums)
