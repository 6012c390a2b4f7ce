"""The crimes that can be chosen in a city: its types and groups, and which records each one holds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from spatialcrime.city.city import ALSO, COUNTED, ONLY, UNPLACED, WITHHELD, City, CrimeType, Group
from spatialcrime.city.groups import ALL, FLAGGED, members_of, suggested_groups
from spatialcrime.city.records import NO_LOCATION, outcomes_of
from spatialcrime.errors import InputError
from spatialcrime.filters import NO_FILTER, Filter
from spatialcrime.memo import remembered
from spatialcrime.privacy.records import is_sensitive
from spatialcrime.privacy.vocabulary import CONCERNS
from spatialcrime.text import listed

_USUAL_FIRST_CHOICES = ("Assault", "Robbery", "Burglary", "Homicide")
ENOUGH_TO_OPEN_ON, LEAST_LOCATED = 30, 0.25


@dataclass(frozen=True)
class Choice:
    """A crime type or a group of them."""

    name: str
    """The type's or group's own, which its label may add to."""
    whole: frozenset[str]
    """The types of which every record counts."""
    is_group: bool = True
    flagged: frozenset[str] = frozenset()
    """The types of which the flagged records count."""
    concerns: int = 0
    """The sensitive groups whose records count, whatever their type."""
    filter: Filter = NO_FILTER


def type_label(name: str, kind: CrimeType) -> str:
    return f"{kind.label} ({name})" if kind.label else name


def rows_of(records: pd.DataFrame, choices: Iterable[Choice]) -> np.ndarray:
    """Whether each record is in any of the choices, before their filters."""
    types, choices = records["type"].array, list(choices)

    def among(names: Collection[str]) -> np.ndarray:
        # Looking codes up is ten times as fast as pandas' own test, on millions of rows.
        return np.array([name in names for name in types.categories.tolist()], bool).take(types.codes)

    found = among({name for choice in choices for name in choice.whole})
    for choice in choices:
        if choice.flagged:
            found |= among(choice.flagged) & records["flagged"].to_numpy()
        if choice.concerns:
            found |= records["concerns"].to_numpy() & choice.concerns > 0
    return found


@remembered
def city_totals(city: City) -> pd.DataFrame:
    """A row per type, flagged and concerns: whether it is sensitive, and how many are counted, unlocated and in all."""
    ready_made = [] if city.counts is None else list(city.counts)
    parts = [pd.DataFrame({"type": ready_made, COUNTED: [city.tally[name][COUNTED] for name in ready_made]})]
    parts[0] = parts[0].assign(flagged=False, concerns=0, unlocated=0, records=parts[0][COUNTED])
    if (rows := city.incidents) is not None:
        names, weight = rows["type"].cat.categories, rows["weight"].to_numpy()
        shape = (len(names), 2, sum(CONCERNS.values()) + 1)
        cells = np.ravel_multi_index((rows["type"].cat.codes, rows["flagged"], rows["concerns"]), shape)
        kinds, flagged, concerns = np.unravel_index(used := np.flatnonzero(np.bincount(cells)), shape)
        members = {COUNTED: rows["area"] != UNPLACED, "unlocated": outcomes_of(rows) == NO_LOCATION, "records": True}
        sums = {name: np.bincount(cells, weight * np.asarray(among))[used] for name, among in members.items()}
        parts.append(pd.DataFrame({"type": names[kinds], "flagged": flagged, "concerns": concerns, **sums}))
    table = pd.concat(parts, ignore_index=True).astype(
        {"type": "category", "flagged": bool} | dict.fromkeys(["concerns", COUNTED, "unlocated", "records"], int)
    )
    return table.assign(sensitive=is_sensitive(table, city.sensitive_types))


@remembered
def crime_choices(city: City) -> dict[str, Choice]:
    """The choices by label: the analyst's own groups, the suggested ones by size, then the types that are not a
    group alone."""
    totals, groups = city_totals(city), {}
    flagged = frozenset(totals["type"][totals["flagged"]])

    def group(name: str, whole: frozenset[str], kinds: Iterable[str], only: frozenset[str] = frozenset()) -> Choice:
        concerns = sum({CONCERNS.get(kind, 0) for kind in kinds})
        adds_records = concerns and (totals["concerns"][~totals["type"].isin(whole)] & concerns).any()
        return Choice(name, whole, flagged=only, concerns=concerns if adds_records else 0)

    for name, own in city.groups.items():
        types = members_of(city, own)
        if own.flagged == ONLY:
            groups[name] = group(name, frozenset(), (), types)
        else:
            kinds = (name, *own.kinds) if types else own.kinds
            groups[name] = group(name, types, kinds, flagged - types if own.flagged == ALSO else frozenset())
        groups[name] = replace(groups[name], filter=own.filter)
    suggested = [group(name, frozenset(types), [name]) for name, types in suggested_groups(city).items()]
    for choice in sorted(suggested, key=lambda choice: -_size(city, choice)):
        groups.setdefault(choice.name, choice)

    labels = {name: type_label(name, kind) for name, kind in city.crime_types.items()}
    spellings, choices = {label.casefold(): name for name, label in labels.items()}, {}
    for name, choice in groups.items():
        if choice.whole or choice.flagged or choice.concerns:
            namesake = spellings.get(name.casefold())
            is_more = namesake and choice != Choice(name, frozenset([namesake]))
            choices[f"{name} (all kinds)" if is_more else name] = choice
    if flagged:
        choices[FLAGGED] = Choice(FLAGGED, frozenset(), flagged=flagged)
    if len(labels) > 1 or ALL in city.withheld:
        choices[ALL] = Choice(ALL, frozenset(labels))
    taken = {label.casefold() for label in choices}
    return choices | {
        labels[name]: Choice(name, frozenset([name]), is_group=False)
        for name in sorted(labels, key=labels.__getitem__)
        if labels[name].casefold() not in taken
    }


def totals_of(city: City, crimes: Iterable[str]) -> pd.DataFrame:
    """The rows of `city_totals` that these labels hold."""
    totals = city_totals(city)
    return totals[rows_of(totals, map(crime_choices(city).__getitem__, crimes))]


@remembered
def types_in(city: City, crimes: tuple[str, ...]) -> frozenset[str]:
    """The crimes' types, with the types of which only some records count."""
    choices = [crime_choices(city)[label] for label in crimes]
    return frozenset(totals_of(city, crimes)["type"]).union(*(choice.whole | choice.flagged for choice in choices))


def main_choices(city: City) -> list[str]:
    """Largest first: the unfiltered groups that hold no other group, and the types that are in none of those."""
    choices = {
        label: choice
        for label, choice in crime_choices(city).items()
        if label not in (ALL, FLAGGED) and not choice.filter
    }
    held = {label: set(np.flatnonzero(rows_of(city_totals(city), [choice]))) for label, choice in choices.items()}
    # The sensitive groups cut across the others, and neither hold them nor are held.
    across = [label for label, choice in choices.items() if choice.is_group and choice.name in CONCERNS]
    groups = [held[label] for label, choice in choices.items() if choice.is_group and label not in across]
    found: list[str] = []
    for label in sorted(choices, key=lambda label: -_size(city, choices[label])):
        is_inside = any(held[label] <= held[taken] for taken in found)
        if label in across or not (is_inside or any(group < held[label] for group in groups)):
            found.append(label)
    return found


def name_crimes(city: City, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """The choices' own labels, or a default if none is wanted. A code goes by its name or by itself."""
    if not (choices := crime_choices(city)):
        raise InputError(f"{city.name} has no incidents yet. Add some on the Cities page.")
    if not wanted:
        return (_usual_crime(city),)
    labels = {"all": ALL if ALL in choices else next(iter(choices))}
    for label, choice in choices.items():
        if not choice.is_group:
            labels |= dict.fromkeys(
                [choice.name.casefold(), label.casefold().removesuffix(f" ({choice.name.casefold()})")], label
            )
    labels |= {label.casefold(): label for label in choices}
    for name in wanted:
        if " ".join(name.casefold().split()) not in labels:
            close = [labels[match] for match in get_close_matches(name.casefold(), labels)]
            lack = " This copy was shared without its sensitive records." if city.withheld else ""
            raise InputError(
                f'{city.name} has no crime type "{name}".{lack} '
                f"Choose from: {listed(dict.fromkeys([*close, *choices]), 20)}."
            )
    return tuple(dict.fromkeys(labels[" ".join(name.casefold().split())] for name in wanted))


@remembered
def _usual_crime(city: City) -> str:
    """The first likely choice with enough to map in the record's last year, or else the one with the most."""
    choices = crime_choices(city)
    usual = [label for first in _USUAL_FIRST_CHOICES for label in choices if choices[label].name == first]
    single = [label for label in choices if len(choices[label].whole) == 1] if city.incidents is None else []
    likely = [*usual, *sorted(single, key=lambda label: -_size(city, choices[label])), *choices]
    enough = (label for label in likely if _mappable(city, label) >= ENOUGH_TO_OPEN_ON)
    return next(enough, None) or max(likely, key=lambda label: _mappable(city, label))


def _mappable(city: City, label: str) -> int:
    """How many ordinary incidents a first map would show."""
    if not is_located(city, (label,)):
        return 0
    if (rows := city.incidents) is None or (city.counts is not None and types_in(city, (label,)) & set(city.counts)):
        return int(totals_of(city, [label])[COUNTED].sum())
    rows = rows[rows_of(rows, [crime_choices(city)[label]])]
    ends = [spans[-1][1] for name in types_in(city, (label,)) if (spans := city.crime_types[name].spans)]
    if ends:
        rows = rows[rows["time"].between(pd.Timestamp(min(ends)) - pd.DateOffset(years=1), pd.Timestamp(min(ends)))]
    return int(rows["weight"][(rows["area"] != UNPLACED) & ~is_sensitive(rows, city.sensitive_types)].sum())


def is_located(city: City, crimes: tuple[str, ...]) -> bool:
    """The few records that keep a withheld location are no sample of the rest."""
    located, unlocated = totals_of(city, crimes)[[COUNTED, "unlocated"]].sum()
    return bool(located >= LEAST_LOCATED * (located + unlocated))


def withheld_from(city: City, crimes: Iterable[str]) -> dict[str, int | None]:
    """In a copy for sharing, how many sensitive records each of these crimes, or each part of it, came without."""
    found: dict[str, int | None] = {}
    for label in crimes:
        choice = crime_choices(city)[label]
        if choice.is_group and choice.name in city.withheld:
            found[label] = city.withheld[choice.name]
        else:
            kinds = city.groups[choice.name].kinds if choice.name in city.groups else ()
            found |= {kind: city.withheld[kind] for kind in kinds if kind in city.withheld}
            own = choice.whole.difference(*(suggested_groups(city).get(kind, ()) for kind in kinds))
            found |= {name: count for name in sorted(own) if (count := city.tally[name].get(WITHHELD))}
    return found


def _size(city: City, choice: Choice) -> int:
    totals = city_totals(city)
    return int(totals[COUNTED].to_numpy() @ rows_of(totals, [choice]))


def as_group(city: City, crimes: tuple[str, ...], only: Filter) -> Group:
    """A group that holds what these crimes do, under a filter."""
    choices, suggested = [crime_choices(city)[label] for label in crimes], suggested_groups(city)
    if len(choices) == 1 and (own := city.groups.get(choices[0].name)) and choices[0].is_group:
        if not own.filter:
            return replace(own, filter=only)
    elif crimes == (FLAGGED,):
        return Group(kinds=tuple(suggested), flagged=ONLY, filter=only)
    if any(choice.filter or choice.flagged for choice in choices):
        raise InputError(
            "These crimes have a filter or flag of their own, so make this group from their types instead."
        )
    kinds = [choice.name for choice in choices if choice.is_group and choice.name in suggested.keys() - city.groups]
    kinds += [kind for kind, bit in CONCERNS.items() if any(choice.concerns & bit for choice in choices)]
    kinds = list(suggested if ALL in crimes else dict.fromkeys(kinds))
    types = frozenset().union(*(choice.whole for choice in choices)).difference(*(suggested[kind] for kind in kinds))
    return Group(tuple(sorted(types)), tuple(kinds), filter=only)
