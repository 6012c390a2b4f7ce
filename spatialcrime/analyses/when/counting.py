"""One place's incidents by hour of the week, and week by week."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.analyses.when import week_hours
from spatialcrime.analyses.when.week_hours import Peak
from spatialcrime.city.city import City, Span
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.seasonal import season, usual_band
from spatialcrime.errors import FitError
from spatialcrime.question import crimes
from spatialcrime.question.counts import counter_for, is_large
from spatialcrime.question.places import Place, records_in
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection, whole_filter
from spatialcrime.question.spells import Spells
from spatialcrime.runner import computation

# A year's weeks set the usual level. Where the season is unknown, a quarter's follow it.
WEEKS_SHOWN, SEASON_WEEKS, FEWEST_WEEKS = 52, 13, 6


@dataclass(frozen=True, eq=False)
class Timing:
    city: str
    simulated: bool
    selection: Selection
    place: Place
    spans: tuple[Span, ...]
    total: int
    sensitive: int
    """The city's that small places leave out, if this is one."""
    grid: np.ndarray | None
    """By day from Monday, and hour. None if most incidents have no time."""
    untimed: int
    spread: int
    """How many have a window that is longer than an hour."""
    peak_hours: Peak | None
    peak_days: Peak | None
    weeks: pd.DataFrame
    """ending, count, expected, lower and upper."""
    has_season: bool
    cautions: tuple[str, ...]


@computation("Days and hours", Question.of_counts)
def count_times(city: City, question: Question, progress: Progress | None, place: Place) -> Timing:
    selection = name_selection(city, question).selection
    crimes.check_by_day(city, selection, "Days and hours need")
    spans = crimes.chosen_spans(city, selection, question.start, question.end)
    only = whole_filter(city, selection)
    # A filter goes by when an incident began, so its window must not carry it outside.
    rows, sensitive = records_in(city, selection, spans, place, "timed", *([] if only else ["duration"]))
    is_small = place.row is not None and not is_large(city, place.layer)[place.row]
    if is_small and counter_for(city, selection, place.layer).has_only_ranges:
        raise FitError(f"{selection} is sensitive, so a place as small as {place.name} has no counts by hour or week.")
    grid, total = week_hours.by_day_and_hour(rows), max(int(rows["weight"].sum()), 0)
    has_times = grid.sum() > total / 4
    weeks, has_season = _weeks(city, selection, place, spans[-1][1])
    minutes = rows.get("duration", rows["weight"] * 0)
    return Timing(
        city=city.name,
        simulated=city.simulated,
        selection=selection,
        place=place,
        spans=spans,
        total=total,
        sensitive=sensitive,
        grid=grid if has_times else None,
        untimed=max(total - round(grid.sum()), 0),
        spread=int(rows["weight"][minutes.between(60, week_hours.WEEK_MINUTES, "neither") & (rows["timed"] > 0)].sum()),
        peak_hours=week_hours.peak_hours(grid, only) if has_times else None,
        peak_days=week_hours.peak_days(grid, only, spans) if has_times else None,
        weeks=weeks,
        has_season=has_season,
        cautions=crimes.cautions(city, selection),
    )


def _weeks(city: City, selection: Selection, place: Place, today: date) -> tuple[pd.DataFrame, bool]:
    """The last year's, and whether the season is known. It is the whole city's, since a district's own is noisy."""
    weeks = Spells.until(today, 7, covered := crimes.shared_spans(city, selection))
    counts, everywhere = (weeks.count(records_in(city, selection, covered, own)[0]) for own in (place, Place()))
    factors = season(everywhere, weeks.days)
    memory = SEASON_WEEKS if factors is None else WEEKS_SHOWN
    band = usual_band(counts, np.ones(len(counts)) if factors is None else factors, memory, FEWEST_WEEKS)
    table = pd.DataFrame({"ending": weeks.last_days, "count": counts, **vars(band)})
    return table.tail(WEEKS_SHOWN).reset_index(drop=True), factors is not None
