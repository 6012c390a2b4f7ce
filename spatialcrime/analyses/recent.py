"""What changed lately? The last week, four weeks and year to date, against earlier ones."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses import crimes
from spatialcrime.analyses.change import NO_NOISE, Noise, area_noise, clear_changes, total_noise
from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import UNPLACED, City, Span
from spatialcrime.cities.coverage import intersection
from spatialcrime.cities.sheet import listed
from spatialcrime.errors import FitError

WEEK, FOUR_WEEKS, YEAR_TO_DATE = "Last 7 days", "Last 28 days", "Year to date"
BEFORE, LAST_YEAR = "the period before", "a year earlier"
PAST_PAIRS = 26


@dataclass(frozen=True, eq=False)
class Comparison:
    """It holds true counts. They begin with the incidents that could not be placed."""

    window: str
    against: str
    dates: Span
    earlier_dates: Span
    now: np.ndarray
    earlier: np.ndarray | None
    """None if the record does not cover those dates."""
    noise: Noise
    city_noise: Noise | None
    """None if the record is too short to show how much the total swings."""


@dataclass(frozen=True)
class Recent:
    crimes: tuple[str, ...]
    today: date
    sensitive: bool
    comparisons: list[Comparison]


class _Record:
    def __init__(self, city: City, names: tuple[str, ...]) -> None:
        self.spans, self.areas = crimes.shared_spans(city, names), len(city.areas)
        self.months = crimes.whole_months(city, names)
        rows = crimes.dated_counts(city, names, self.spans).sort_values("time")
        self.days = rows["time"].to_numpy().astype("datetime64[D]")
        self.slots, self.weights = rows["area"].to_numpy() - UNPLACED, rows["weight"].to_numpy()

    def counts(self, dates: Span) -> np.ndarray | None:
        if crimes.without_part_months(intersection(self.spans, [dates]), self.months) != (dates,):
            return None
        rows = slice(*np.searchsorted(self.days, np.array([dates[0], dates[1] + timedelta(1)], "datetime64[D]")))
        return np.bincount(self.slots[rows], self.weights[rows], self.areas + 1).clip(min=0)

    def earlier(self, dates: Span, against: str) -> Span:
        """A February that is known only as a whole keeps its leap day."""
        first, last = _earlier(dates, against)
        is_whole = against == LAST_YEAR and (last.replace(day=1), last + timedelta(1)) in self.months
        return first, last + timedelta(1) if is_whole else last

    def pairs(self, dates: Span, against: str, yearly: bool = False) -> np.ndarray:
        """This comparison's two counts, and those of the same comparison made earlier."""
        found: list[Any] = []
        for _ in range(PAST_PAIRS):
            both = self.counts(dates), self.counts(self.earlier(dates, against))
            found += [both] if both[0] is not None and both[1] is not None else []
            dates = self.earlier(dates, LAST_YEAR if yearly else BEFORE)
        return np.reshape(found, (-1, 2, self.areas + 1))


def recent_change(city: City, question: Question) -> Recent:
    """Today is the last covered day of the question's period."""
    names = crimes.name_crimes(city, question.crimes)
    if not crimes.has_dates(city, names) or crimes.table_unit(city, names):
        raise FitError(f"Recent change needs dated incidents, and the record of {listed(names)} has none.")
    today = crimes.chosen_spans(city, names, question.start, question.end, all_by_default=True)[-1][1]
    record = _Record(city, names)
    windows = {
        WEEK: _last(7, today),
        FOUR_WEEKS: _last(28, today),
        YEAR_TO_DATE: (today.replace(month=1, day=1), today),
    }
    # Records dated by month alone have no weeks.
    by_month = any(first <= today <= last for first, last in record.months)
    comparisons = []
    for window, dates in windows.items():
        if (now := record.counts(dates)) is None or (by_month and window != YEAR_TO_DATE):
            continue
        short = [_last(days, today) for days in (28, 7) if days == 7 or window != WEEK]
        swings = (total_noise(record.pairs(span, BEFORE).sum(axis=2)) for span in short if not by_month)
        city_noise = next(filter(None, swings), None)
        for against in (LAST_YEAR,) if by_month else (BEFORE, LAST_YEAR):
            earlier_dates, pairs = record.earlier(dates, against), record.pairs(dates, against, window == YEAR_TO_DATE)
            noise = area_noise(pairs[:, :, 1:]) if len(pairs) else NO_NOISE
            earlier = record.counts(earlier_dates)
            comparisons.append(Comparison(window, against, dates, earlier_dates, now, earlier, noise, city_noise))
    if not any(comparison.earlier is not None for comparison in comparisons):
        raise FitError(
            f"The record of {listed(names)} is too short before {today} to compare it with anything earlier."
        )
    return Recent(names, today, crimes.is_sensitive(city, names), comparisons)


def flag_areas(comparison: Comparison, now: np.ndarray, earlier: np.ndarray, total: float, before: float) -> np.ndarray:
    """1 or -1 where an area rose or fell beyond chance, and by more than the city."""
    return clear_changes(now, earlier, comparison.noise, total / max(total + before, 1))


def flag_city(comparison: Comparison, now: float, earlier: float) -> int | None:
    """None if it cannot be tested."""
    noise = comparison.city_noise
    return int(clear_changes(np.array([now]), np.array([earlier]), noise)[0]) if noise else None


def _last(days: int, today: date) -> Span:
    return today - timedelta(days - 1), today


def _earlier(dates: Span, against: str) -> Span:
    """A year earlier has the same calendar dates; a week or four keep their length across a leap day."""
    length = dates[1] - dates[0] + timedelta(1)
    if against == BEFORE:
        return dates[0] - length, dates[1] - length
    first, last = ((pd.Timestamp(day) - pd.DateOffset(years=1)).date() for day in dates)
    return (first, last) if length.days > 28 else _last(length.days, last)
