"""The dates that a choice of crimes covers, and what may make its counts wrong."""

from contextlib import suppress
from datetime import date, timedelta
from functools import reduce
from itertools import chain

import pandas as pd

from spatialcrime.city.choices import crime_choices, is_located, main_choices, rows_of, types_in, withheld_from
from spatialcrime.city.city import BY_MONTH, City, Span
from spatialcrime.city.coverage import intersection, months_of, union, without_silences
from spatialcrime.city.groups import ALL
from spatialcrime.errors import FitError, InputError
from spatialcrime.memo import remembered
from spatialcrime.privacy.vocabulary import CONCERNS
from spatialcrime.question.question import Selection
from spatialcrime.question.selecting import filterable_spans, without_hours
from spatialcrime.text import listed, percent

MANY_UNTIMED = 0.005
# Files for different crimes may be exported this far apart.
LAGGING_DAYS = 14


def shared_spans(city: City, selection: Selection) -> tuple[Span, ...]:
    """The dates that all its crimes cover, and on which it can be filtered. Empty if their dates are not known."""
    return filterable_spans(city, selection, _recorded_spans(city, selection.crimes))


def _recorded_spans(city: City, crimes: tuple[str, ...]) -> tuple[Span, ...]:
    ready_made(city, crimes)  # Refuses to mix counts with incidents.
    if not any(city.crime_types[name].spans for name in types_in(city, crimes)):
        return ()
    shared = reduce(intersection, (_spans(city, label) for label in crimes))
    if not shared:
        raise FitError(f"The records of {listed(crimes)} have no dates in common, so they cannot be combined.")
    return shared


@remembered
def _spans(city: City, label: str) -> tuple[Span, ...]:
    kinds: dict[str, set[tuple[Span, ...]]] = {}
    for name in types_in(city, (label,)):
        crime_type = city.crime_types[name]
        kinds.setdefault(crime_type.groups[0], set()).add(crime_type.spans)
    # Types of one kind that never coexist are one offense under successive names.
    each = (reduce(intersection, spans) or union(chain(*spans)) for spans in kinds.values())
    spans = reduce(intersection, each)
    if city.incidents is None or ready_made(city, (label,)):
        return spans
    times = city.incidents["time"].to_numpy()[rows_of(city.incidents, [crime_choices(city)[label]])]
    return without_silences(spans, times, city.incidents["time"].max().to_datetime64())


def has_dates(city: City, crimes: tuple[str, ...]) -> bool:
    """Whether a period can be chosen."""
    return bool(_recorded_spans(city, crimes)) and bool(table_unit(city, crimes) or not ready_made(city, crimes))


def has_incident_dates(city: City, crimes: tuple[str, ...]) -> bool:
    return has_dates(city, crimes) and not table_unit(city, crimes)


def is_by_day(city: City, crimes: tuple[str, ...]) -> bool:
    """Whether they are incidents, and their latest are dated more finely than by month."""
    if not has_incident_dates(city, crimes):
        return False
    return not intersection(whole_months(city, crimes), [(_recorded_spans(city, crimes)[-1][1],) * 2])


def check_by_day(city: City, selection: Selection, subject: str) -> None:
    """`subject` is what needs them, with its verb."""
    if not is_by_day(city, selection.crimes):
        raise FitError(f"{subject} incidents that are dated by day, and the record of {selection} has none.")


def current_crimes(city: City, lag_days: int = LAGGING_DAYS) -> tuple[str, ...]:
    """All crime or, if some kinds' records stopped over so many days before the rest, the main ones that go on."""
    ends = {}
    for label in [*main_choices(city), ALL]:
        with suppress(FitError):
            if label in crime_choices(city) and label not in CONCERNS and is_by_day(city, (label,)):
                ends[label] = _recorded_spans(city, (label,))[-1][1]
    if not ends:
        raise FitError(f"{city.name} has no incidents that are dated by day.")
    current = tuple(label for label, end in ends.items() if (max(ends.values()) - end).days <= lag_days)
    return (ALL,) if ALL in current else current


def table_unit(city: City, crimes: tuple[str, ...]) -> str | None:
    """The kind of period that these counts came by, if they came in a table by period."""
    if city.count_history is None or not types_in(city, crimes) <= set(city.count_history["name"].cat.categories):
        return None
    first, last = _table_periods(city)[0]
    return {0: "month", 2: "quarter", 11: "year"}[last.month - first.month]


@remembered
def whole_months(city: City, crimes: tuple[str, ...]) -> list[Span]:
    """The months that cannot be divided, since incidents in them are dated by the month alone."""
    if (rows := city.incidents) is None or "precision" not in rows:
        return []
    rows = rows.loc[rows["precision"] == BY_MONTH, ["type", "time"]]
    return months_of(rows["time"].to_numpy()) if rows["type"].isin(types_in(city, crimes)).any() else []


def without_part_months(spans: tuple[Span, ...], months: list[Span]) -> tuple[Span, ...]:
    """The spans without the dates that are only a part of one of these months."""
    for first, last in months:
        if intersection(spans, [(first, last)]) not in ((), ((first, last),)):
            spans = intersection(spans, [(date.min, first - timedelta(1)), (last + timedelta(1), date.max)])
    return spans


@remembered
def _table_periods(city: City) -> list[Span]:
    assert city.count_history is not None
    edges = city.count_history[["start", "end"]].drop_duplicates()
    return list(zip(edges["start"].dt.date, edges["end"].dt.date, strict=True))


def last_twelve_months(spans: tuple[Span, ...]) -> Span:
    """Counted back from the last covered day, stepping over gaps."""
    end = spans[-1][1]
    days = (end - (pd.Timestamp(end + timedelta(1)) - pd.DateOffset(years=1)).date()).days + 1
    for first, last in reversed(spans):
        if days <= (last - first).days + 1:
            return last - timedelta(days - 1), end
        days -= (last - first).days + 1
    return spans[0][0], end


def period_choices(spans: tuple[Span, ...]) -> dict[str, tuple[date | None, date | None]]:
    """The default, everything, then each calendar year, latest first."""
    choices: dict[str, tuple[date | None, date | None]] = {
        "Last 12 months on record": (None, None),
        "All dates": (spans[0][0], spans[-1][1]),
    }
    for year in range(spans[-1][1].year, spans[0][0].year - 1, -1):
        whole = (date(year, 1, 1), date(year, 12, 31))
        if intersection(spans, [whole]):
            choices[str(year)] = whole
    return choices


def check_located(city: City, crimes: tuple[str, ...]) -> None:
    if not is_located(city, crimes):
        raise FitError(
            f"{listed(crimes)} cannot be mapped: most of its records have no location. Departments often withhold "
            "the location of sensitive offenses."
        )


def cautions(city: City, selection: Selection) -> tuple[str, ...]:
    """What may make these counts wrong."""
    found, crimes, (untimed, every) = [], selection.crimes, without_hours(city, selection)
    if untimed > MANY_UNTIMED * every:
        found.append(
            f"No hour holds the {percent(untimed / every)} of these incidents that have no time of day, or a "
            "placeholder such as midnight."
        )
    if len(ready_made(city, crimes)) > 1:
        found.append("These columns of counts are added together. If their categories overlap, some count twice.")
    if withheld := withheld_from(city, crimes):
        lacks = listed(
            f"{name} lacks {f'{count:,}' if count else 'any that it had'}" for name, count in withheld.items()
        )
        found.append(f"This copy was shared without its sensitive records, so counts are low. Over all dates, {lacks}.")
    return tuple(found)


def chosen_spans(
    city: City, selection: Selection, start: date | None, end: date | None, all_by_default: bool = False
) -> tuple[Span, ...]:
    """The covered dates within those asked for. A period that cannot be divided counts only if wholly inside."""
    crimes, covered = selection.crimes, shared_spans(city, selection)
    if start and end and start > end:
        raise InputError(f"The period starts ({start}) after it ends ({end}).")
    asked = (start or date.min, end or date.max)
    if not has_dates(city, crimes):
        if (start or end) and (not covered or intersection(covered, [asked]) != covered):
            raise InputError(f"The counts of {listed(crimes)} are totals without dates, so no period can be chosen.")
    elif not (start or end or all_by_default):
        asked = last_twelve_months(covered)
    spans = intersection(covered, [asked])
    if covered and not spans:
        raise FitError(
            f"The record of {selection} covers {listed(f'{first} to {last}' for first, last in covered)}. "
            "Its counts at other dates are unknown, not zero. Choose a period within those dates."
        )
    if unit := table_unit(city, crimes):
        spans = union(whole for whole in _table_periods(city) if intersection(spans, [whole]) == (whole,))
        if not spans:
            raise FitError(f"The counts of {listed(crimes)} are by {unit}. Choose at least one whole {unit}.")
    elif covered and not (spans := without_part_months(spans, whole_months(city, crimes))):
        raise FitError(f"The incidents of {listed(crimes)} are dated by month alone. Choose at least one whole month.")
    return spans


def ready_made(city: City, crimes: tuple[str, ...]) -> list[str]:
    types = types_in(city, crimes)
    columns = [] if city.counts is None else sorted(types.intersection(city.counts.columns))
    if columns and len(columns) < len(types):
        raise FitError(f"{listed(columns)} came as ready-made counts and cannot be combined with incident records.")
    return columns
