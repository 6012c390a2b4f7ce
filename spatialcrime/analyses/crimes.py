"""Choosing crime types and a period, and counting them per area."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta
from difflib import get_close_matches
from functools import reduce
from itertools import chain

import numpy as np
import pandas as pd

from spatialcrime.cities.city import ALSO, BY_MONTH, COUNTED, ONLY, UNPLACED, WITHHELD, City, Span
from spatialcrime.cities.counting import NO_LOCATION
from spatialcrime.cities.coverage import intersection, months_of, union, within, without_silences
from spatialcrime.cities.groups import ALL, FLAGGED, members_of, suggested_groups
from spatialcrime.cities.sheet import listed
from spatialcrime.errors import FitError, InputError
from spatialcrime.memo import remembered

LEAST_LOCATED = 0.25
_USUAL_FIRST_CHOICES = ("Assault", "Robbery", "Burglary", "Homicide")


@dataclass(frozen=True)
class Choice:
    """A crime type or a group of them."""

    types: frozenset[str]
    is_group: bool = True
    flagged_only: frozenset[str] = frozenset()
    """Those of the types of which only flagged rows count."""


@dataclass(frozen=True)
class Counts:
    per_area: np.ndarray
    """NaN where unknown."""
    unplaced: int
    spans: tuple[Span, ...]
    sensitive: bool
    shortened: bool
    """Whether the dates that all the chosen types cover are fewer than were asked for."""


@remembered
def crime_choices(city: City) -> dict[str, Choice]:
    """The analyst's own groups, the suggested ones by size, then the types that are not a group by themselves."""
    size = {name: city.tally[name][COUNTED] for name in city.crime_types}
    choices: dict[str, Choice] = {}
    flagged = frozenset(() if city.incidents is None else city.incidents["type"][city.incidents["flagged"]].unique())
    for label, own in city.groups.items():
        types = members_of(city, own)
        only = {ONLY: types, ALSO: flagged - types}.get(own.flagged, frozenset())
        choices |= {label: Choice(types | only, flagged_only=only)} if types | only else {}
    members, spellings = suggested_groups(city), {name.casefold(): name for name in size}
    for group in sorted(members, key=lambda group: -sum(size[name] for name in members[group])):
        choices |= {} if group in city.groups else {group: Choice(frozenset(members[group]))}
    for group in list(choices):
        namesake = spellings.get(group.casefold())
        is_more = namesake and choices[group] != Choice(frozenset([namesake]))
        choices[f"{group} (all kinds)" if is_more else group] = choices.pop(group)
    if flagged:
        choices[FLAGGED] = Choice(flagged, flagged_only=flagged)
    if len(size) > 1:
        choices[ALL] = Choice(frozenset(size))
    taken = {label.casefold() for label in choices}
    return choices | {
        name: Choice(frozenset([name]), is_group=False) for name in sorted(size) if name.casefold() not in taken
    }


def main_choices(city: City) -> list[str]:
    """Largest first: the groups that hold no other group, and the types that are in none of those."""
    choices = {label: choice for label, choice in crime_choices(city).items() if label not in (ALL, FLAGGED)}
    groups = [choice.types for choice in choices.values() if choice.is_group]
    found: list[str] = []
    for label in sorted(choices, key=lambda label: -sum(city.tally[name][COUNTED] for name in choices[label].types)):
        types = choices[label].types
        if not any(group < types for group in groups) and not any(types <= choices[taken].types for taken in found):
            found.append(label)
    return found


def name_crimes(city: City, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The choices' own spellings, or a default if none is wanted."""
    if not (choices := crime_choices(city)):
        raise InputError(f"{city.name} has no incidents yet. Add some on the Cities page.")
    if not wanted:
        usual = [
            label for first in _USUAL_FIRST_CHOICES for label in choices if label.removesuffix(" (all kinds)") == first
        ]
        single = [label for label in choices if len(choices[label].types) == 1] if city.incidents is None else []
        largest = sorted(single, key=lambda label: -sum(city.tally[name][COUNTED] for name in choices[label].types))
        return (next(iter(usual or largest or choices)),)
    labels = {"all": ALL if ALL in choices else next(iter(choices))} | {label.casefold(): label for label in choices}
    for name in wanted:
        if " ".join(name.casefold().split()) not in labels:
            close = [labels[match] for match in get_close_matches(name.casefold(), labels)]
            raise InputError(
                f'{city.name} has no crime type "{name}". Choose from: {listed(dict.fromkeys([*close, *choices]), 20)}.'
            )
    return tuple(dict.fromkeys(labels[" ".join(name.casefold().split())] for name in wanted))


def shared_spans(city: City, crimes: tuple[str, ...]) -> tuple[Span, ...]:
    """The dates that all the choices cover. Empty if their dates are not known."""
    ready_made(city, crimes)  # Refuses to mix counts with incidents.
    if not any(city.crime_types[name].spans for name in _types(city, crimes)):
        return ()
    shared = reduce(intersection, (_spans(city, label) for label in crimes))
    if not shared:
        raise FitError(f"The records of {listed(crimes)} have no dates in common, so they cannot be combined.")
    return shared


@remembered
def _spans(city: City, label: str) -> tuple[Span, ...]:
    choice = crime_choices(city)[label]
    kinds: dict[str, set[tuple[Span, ...]]] = {}
    for name in choice.types:
        crime_type = city.crime_types[name]
        kinds.setdefault(crime_type.groups[0], set()).add(crime_type.spans)
    # Types of one kind that never coexist are one offense under successive names.
    each = (reduce(intersection, spans) or union(chain(*spans)) for spans in kinds.values())
    spans = reduce(intersection, each)
    if city.incidents is None or ready_made(city, (label,)):
        return spans
    times = city.incidents["time"].to_numpy()[_rows_of(city.incidents, choice)]
    return without_silences(spans, times, city.incidents["time"].max().to_datetime64())


def _rows_of(incidents: pd.DataFrame, choice: Choice) -> np.ndarray:
    types = incidents["type"].astype("category").cat

    def among(names: Collection[str]) -> np.ndarray:
        # Comparing codes is ten times as fast as pandas' own test, on millions of rows.
        return np.isin(types.codes, np.flatnonzero(types.categories.isin(names)).astype(types.codes.dtype), kind="sort")

    return among(choice.types) & (incidents["flagged"].to_numpy() | ~among(choice.flagged_only))


def has_dates(city: City, crimes: tuple[str, ...]) -> bool:
    """Whether a period can be chosen."""
    return bool(shared_spans(city, crimes)) and bool(table_unit(city, crimes) or not ready_made(city, crimes))


def table_unit(city: City, crimes: tuple[str, ...]) -> str | None:
    """The kind of period that these counts came by, if they came in a table by period."""
    if city.count_history is None or not _types(city, crimes) <= set(city.count_history["name"].cat.categories):
        return None
    first, last = _table_periods(city)[0]
    return {0: "month", 2: "quarter", 11: "year"}[last.month - first.month]


@remembered
def whole_months(city: City, crimes: tuple[str, ...]) -> list[Span]:
    """The months that cannot be divided, since incidents in them are dated by the month alone."""
    if (rows := city.incidents) is None or "precision" not in rows:
        return []
    rows = rows.loc[rows["precision"] == BY_MONTH, ["type", "time"]]
    return months_of(rows["time"].to_numpy()) if rows["type"].isin(_types(city, crimes)).any() else []


def without_part_months(spans: tuple[Span, ...], months: list[Span]) -> tuple[Span, ...]:
    """Without the dates that are only a part of one of these months."""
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


def is_sensitive(city: City, crimes: tuple[str, ...]) -> bool:
    flagged = any(crime_choices(city)[label].flagged_only for label in crimes)
    return flagged or any(city.crime_types[name].sensitive for name in _types(city, crimes))


def check_located(city: City, crimes: tuple[str, ...]) -> None:
    """The few records that keep a withheld location are no sample of the rest."""
    located, unlocated = (
        sum(city.tally[n].get(why, 0) for n in _types(city, crimes)) for why in (COUNTED, NO_LOCATION)
    )
    if located < LEAST_LOCATED * (located + unlocated):
        raise FitError(
            f"{listed(crimes)} cannot be mapped: most of its records have no location. Departments often withhold "
            "the location of sensitive offenses."
        )


def cautions(city: City, crimes: tuple[str, ...]) -> tuple[str, ...]:
    """What may make these counts wrong."""
    found = []
    if len(ready_made(city, crimes)) > 1:
        found.append("These columns of counts are added together. If their categories overlap, some count twice.")
    if withheld := sum(city.tally[name].get(WITHHELD, 0) for name in _types(city, crimes)):
        found.append(f"The record lacks {withheld:,} of these incidents, which were sensitive and were not exported.")
    return tuple(found)


def chosen_spans(
    city: City, crimes: tuple[str, ...], start: date | None, end: date | None, all_by_default: bool = False
) -> tuple[Span, ...]:
    """The covered dates within those asked for. A period that cannot be divided counts only if wholly inside."""
    covered = shared_spans(city, crimes)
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
            f"The record of {listed(crimes)} covers {listed(f'{first} to {last}' for first, last in covered)}. "
            "Its counts at other dates are unknown, not zero. Choose a period within those dates."
        )
    if unit := table_unit(city, crimes):
        spans = union(whole for whole in _table_periods(city) if intersection(spans, [whole]) == (whole,))
        if not spans:
            raise FitError(f"The counts of {listed(crimes)} are by {unit}. Choose at least one whole {unit}.")
    elif covered and not (spans := without_part_months(spans, whole_months(city, crimes))):
        raise FitError(f"The incidents of {listed(crimes)} are dated by month alone. Choose at least one whole month.")
    return spans


def count_crimes(city: City, crimes: tuple[str, ...], start: date | None, end: date | None) -> Counts:
    spans, sensitive = chosen_spans(city, crimes, start, end), is_sensitive(city, crimes)
    if (columns := ready_made(city, crimes)) and not table_unit(city, crimes):
        assert city.counts is not None
        return Counts(city.counts[columns].sum(axis=1, skipna=False).to_numpy(), 0, spans, sensitive, False)
    rows = dated_counts(city, crimes, spans)
    area, weight = rows["area"].to_numpy(), rows["weight"].to_numpy()
    # Withdrawals of reports from before the record began can take an area below zero.
    totals = np.bincount(area - UNPLACED, weight, len(city.areas) + 1).clip(min=0)
    clipped = len(spans) > 1 or bool(spans and ((start and start < spans[0][0]) or (end and end > spans[-1][1])))
    recorded = [span for name in _types(city, crimes) for span in city.crime_types[name].spans]
    usual = last_twelve_months(union(recorded)) if recorded else None
    narrowed = not (start or end) and usual is not None and usual != (spans[0][0], spans[-1][1])
    return Counts(totals[1:], int(totals[0]), spans, sensitive, clipped or narrowed)


def dated_counts(city: City, crimes: tuple[str, ...], spans: tuple[Span, ...]) -> pd.DataFrame:
    """time, area and weight: of incidents, or of a table's counts at the start of their periods. NaN is unknown."""
    if city.count_history is None or not table_unit(city, crimes):
        return chosen_incidents(city, crimes, spans, ["time", "area", "weight"])
    rows = city.count_history.rename(columns={"start": "time", "value": "weight"})
    return rows.loc[rows["name"].isin(_types(city, crimes)) & within(rows["time"].to_numpy(), spans)]


def chosen_incidents(city: City, crimes: tuple[str, ...], spans: tuple[Span, ...], columns: list[str]) -> pd.DataFrame:
    """Empty for ready-made counts."""
    if city.incidents is None:
        return pd.DataFrame(columns=columns)
    rows = np.flatnonzero(np.any([_rows_of(city.incidents, crime_choices(city)[label]) for label in crimes], axis=0))
    if spans:
        rows = rows[within(city.incidents["time"].to_numpy()[rows], spans)]
    return city.incidents[columns].iloc[rows]


def _types(city: City, crimes: tuple[str, ...]) -> set[str]:
    choices = crime_choices(city)
    return {name for label in crimes for name in choices[label].types}


def ready_made(city: City, crimes: tuple[str, ...]) -> list[str]:
    types = _types(city, crimes)
    columns = [] if city.counts is None else sorted(types.intersection(city.counts.columns))
    if columns and len(columns) < len(types):
        raise FitError(f"{listed(columns)} came as ready-made counts and cannot be combined with incident records.")
    return columns
