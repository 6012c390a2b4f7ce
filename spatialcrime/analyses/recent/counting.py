"""The last week, four weeks and year to date, against earlier ones."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from spatialcrime.analyses.recent.swings import Noise, area_noise, clear_changes, total_noise
from spatialcrime.city.city import City, Span
from spatialcrime.city.coverage import intersection
from spatialcrime.engine.fit import Progress
from spatialcrime.errors import FitError
from spatialcrime.privacy.counts import Counts
from spatialcrime.question import crimes
from spatialcrime.question.counts import counter_for
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import computation
from spatialcrime.text import listed

WEEK, FOUR_WEEKS, YEAR_TO_DATE = "Last 7 days", "Last 28 days", "Year to date"
BEFORE, LAST_YEAR = "the period before", "a year earlier"
PAST_PAIRS = 26


@dataclass(frozen=True, eq=False)
class Comparison:
    window: str
    against: str
    dates: Span
    earlier_dates: Span
    now: Counts
    earlier: Counts | None
    """None if the record does not cover those dates."""
    flags: np.ndarray
    """1 or -1 where a place rose or fell beyond chance, and by more than the city."""
    city_flag: int | None
    """None if the record is too short to show how much the total swings."""


@dataclass(frozen=True, eq=False)
class Recent:
    city: str
    simulated: bool
    selection: Selection
    today: date
    record_ends: date
    areas: pd.DataFrame
    """id and label."""
    cautions: tuple[str, ...]
    comparisons: list[Comparison]


class _Record:
    def __init__(self, city: City, selection: Selection, layer: str | None) -> None:
        self.spans, self.months = crimes.shared_spans(city, selection), crimes.whole_months(city, selection.crimes)
        self.counter = counter_for(city, selection, layer)

    def covers(self, dates: Span) -> bool:
        return crimes.without_part_months(intersection(self.spans, [dates]), self.months) == (dates,)

    def earlier(self, dates: Span, against: str) -> Span:
        """A February that is known only as a whole keeps its leap day."""
        first, last = _earlier(dates, against)
        is_whole = against == LAST_YEAR and (last.replace(day=1), last + timedelta(1)) in self.months
        return first, last + timedelta(1) if is_whole else last

    def pairs(self, dates: Span, against: str, yearly: bool = False) -> list[tuple[Span, Span]]:
        """This comparison's two windows, and those of the same comparison made earlier."""
        found = []
        for _ in range(PAST_PAIRS):
            found.append((dates, self.earlier(dates, against)))
            dates = self.earlier(dates, LAST_YEAR if yearly else BEFORE)
        return [pair for pair in found if all(map(self.covers, pair))]

    def city_noise(self, dates: Span) -> Noise | None:
        totals = [[self.counter.whole_city([span]) for span in pair] for pair in self.pairs(dates, BEFORE)]
        return total_noise(np.reshape(totals, (-1, 2)))

    def place_noise(self, dates: Span, against: str, yearly: bool) -> Noise:
        counts = [[self.counter.exact([span]) for span in pair] for pair in self.pairs(dates, against, yearly)]
        return area_noise(np.array(counts))


def recent_change(city: City, question: Question, layer: str | None = None) -> Recent:
    """The changes by area, or by the districts of a layer. Today is the last covered day of the question's period."""
    selection = name_selection(city, question).selection
    names = selection.crimes
    if not crimes.has_incident_dates(city, names):
        raise FitError(f"Recent change needs dated incidents, and the record of {listed(names)} has none.")
    today = crimes.chosen_spans(city, selection, question.start, question.end, all_by_default=True)[-1][1]
    record = _Record(city, selection, layer)
    windows = {
        WEEK: _last(7, today),
        FOUR_WEEKS: _last(28, today),
        YEAR_TO_DATE: (today.replace(month=1, day=1), today),
    }
    # Records dated by month alone have no weeks.
    by_month = any(first <= today <= last for first, last in record.months)
    comparisons = []
    for window, dates in windows.items():
        if not record.covers(dates) or (by_month and window != YEAR_TO_DATE):
            continue
        short = [_last(days, today) for days in (28, 7) if (days == 7 or window != WEEK) and not by_month]
        now, city_noise = record.counter.count([dates]), next(filter(None, map(record.city_noise, short)), None)
        for against in (LAST_YEAR,) if by_month else (BEFORE, LAST_YEAR):
            earlier, flags, city_flag = None, np.zeros(len(now.lower), int), None
            if record.covers(earlier_dates := record.earlier(dates, against)):
                earlier = record.counter.count([earlier_dates])
                flags = _flag_places(now, earlier, record.place_noise(dates, against, window == YEAR_TO_DATE))
                totals = np.array([[now.whole_city], [earlier.whole_city]])
                city_flag = int(clear_changes(totals[0], totals[1], city_noise)[0]) if city_noise else None
            comparisons.append(Comparison(window, against, dates, earlier_dates, now, earlier, flags, city_flag))
    if not any(comparison.earlier for comparison in comparisons):
        raise FitError(
            f"The record of {listed(names)} is too short before {today} to compare it with anything earlier."
        )
    areas, cautions = pd.DataFrame(city.areas[["id", "label"]]), crimes.cautions(city, selection)
    return Recent(city.name, city.simulated, selection, today, record.spans[-1][1], areas, cautions, comparisons)


def _flag_places(now: Counts, earlier: Counts, noise: Noise) -> np.ndarray:
    """Two ranges are tested where they are closest, so a flag holds for any counts in them."""
    latest = earlier.lower.clip(*now.limits)
    before = latest.clip(*earlier.limits)
    total, total_before = (counts.whole_city - counts.left_out for counts in (now, earlier))
    return clear_changes(np.nan_to_num(latest), np.nan_to_num(before), noise, total / max(total + total_before, 1))


def _last(days: int, today: date) -> Span:
    return today - timedelta(days - 1), today


def _earlier(dates: Span, against: str) -> Span:
    """A year earlier has the same calendar dates; a week or four keep their length across a leap day."""
    length = dates[1] - dates[0] + timedelta(1)
    if against == BEFORE:
        return dates[0] - length, dates[1] - length
    first, last = ((pd.Timestamp(day) - pd.DateOffset(years=1)).date() for day in dates)
    return (first, last) if length.days > 28 else _last(length.days, last)


@computation("Recent change", Question.of_counts)
def recent_by_area(city: City, question: Question, progress: Progress | None) -> Recent:
    return recent_change(city, question)
