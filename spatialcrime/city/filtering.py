"""A filter against a city: its columns and values in the city's spelling, and the incidents that pass it."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.details import NOT_READ, digest, is_digest, kind_of, stored_details
from spatialcrime.city.records import hour_of_week
from spatialcrime.city.times_of_day import timed_shares
from spatialcrime.errors import InputError
from spatialcrime.filters import Filter
from spatialcrime.memo import remembered
from spatialcrime.text import listed, squash

NEEDS_IMPORT = (
    "{} has no descriptive columns stored, such as weapon or premises. If its files have them, filters by those need "
    "a new import."
)


def name_filter(city: City, wanted: Filter) -> Filter:
    """With one value in each condition. A column goes by its heading or by its kind, such as weapon."""
    conditions: set[str] = set()
    for condition in wanted.where:
        name, _, text = condition.partition("=")
        if not (name.strip() and text.strip()):
            raise InputError(f'"{condition}" is not a filter. Write it like METHOD=GUN,KNIFE.', "where")
        heading = _heading(city, name)
        conditions.update(f"{heading}={value}" for value in _values(city, heading, text))
    return replace(wanted, where=tuple(sorted(conditions)))


def passes(city: City, chosen: Filter) -> np.ndarray:
    """Per incident. One whose time of day is unknown is in no hour."""
    assert city.incidents is not None
    rows, columns = city.incidents, stored_details(city.incidents)
    found = np.ones(len(rows), bool)
    for heading, values in chosen.conditions.items():
        is_chosen = _digests(city, heading).isin(list(map(digest, values)))
        found &= is_chosen[rows[columns[heading]].cat.codes.to_numpy()]
    if chosen.hours or chosen.days:
        is_chosen = np.logical_and.outer(chosen.keeps_day, chosen.keeps_hour).ravel()
        found &= is_chosen[hour_of_week(rows["time"].to_numpy())]
    return found & (timed_shares(city) == 1) if chosen.hours else found


def lacks_column(city: City, chosen: Filter) -> np.ndarray:
    """Per incident, whether it was stored without a column that the filter names."""
    assert city.incidents is not None
    rows, columns = city.incidents, stored_details(city.incidents)
    return np.any([np.zeros(len(rows), bool), *(rows[columns[name]] == NOT_READ for name in chosen.conditions)], axis=0)


def values_on_offer(city: City, rows: np.ndarray | slice) -> dict[str, list[str]]:
    """By heading, the values that these incidents have, the commonest first."""
    offered = {}
    for heading, column in stored_details(city.incidents).items():
        counts = city.incidents[column][rows].value_counts()  # type: ignore[index]
        offered[heading] = [value for value in counts.index[counts > 0] if value != NOT_READ and not is_digest(value)]
    return offered


@remembered
def _digests(city: City, heading: str) -> pd.Index:
    return _categories(city, heading).map(digest)


def _categories(city: City, heading: str) -> pd.Index:
    assert city.incidents is not None
    return city.incidents[stored_details(city.incidents)[heading]].cat.categories


def _heading(city: City, wanted: str) -> str:
    if not (headings := list(stored_details(city.incidents))):
        raise InputError(NEEDS_IMPORT.format(city.name))
    found = [heading for heading in headings if squash(heading) == squash(wanted)]
    found = found or [heading for heading in headings if kind_of(heading) == (kind_of(wanted) or "")]
    if len(found) != 1:
        raise InputError(
            f'{city.name} has no column "{wanted.strip()}" to filter by. It has: {listed(headings)}.', "where"
        )
    return found[0]


def _values(city: City, heading: str, text: str) -> list[str]:
    """Commas part the values, unless they are inside one."""
    known, parts, found = (
        dict(zip(_digests(city, heading), _categories(city, heading), strict=True)),
        text.split(","),
        [],
    )
    while parts:
        runs = [",".join(parts[:length]).strip() for length in range(len(parts), 0, -1)]
        if (value := next((run for run in runs if digest(run) in known), None)) is None:
            offered = values_on_offer(city, slice(None))[heading]
            spelled = {own.casefold(): own for own in offered}
            close = [spelled[match] for match in get_close_matches(runs[-1].casefold(), spelled)]
            raise InputError(
                f'No incident of {city.name} has "{runs[-1]}" in {heading}. '
                f"Choose from: {listed(dict.fromkeys([*close, *offered]), 15, '; ')}."
            )
        found.append(value if is_digest(known[digest(value)]) else known[digest(value)])
        parts = parts[value.count(",") + 1 :]
    return found
