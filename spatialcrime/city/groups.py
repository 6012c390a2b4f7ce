"""Crime types in groups: the suggested ones, the analyst's own, and which are sensitive."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from spatialcrime.city.city import ALSO, ONLY, City, CrimeType, Group
from spatialcrime.city.filtering import name_filter
from spatialcrime.city.street_names import with_street_names
from spatialcrime.errors import InputError
from spatialcrime.filters import NO_FILTER, Filter
from spatialcrime.privacy.records import is_sensitive_type, without_sensitive_points
from spatialcrime.privacy.vocabulary import CONCERNS, SEXUAL, plain_words, sensitive_groups
from spatialcrime.text import listed

ALL, FLAGGED = "All crime", "Flagged as domestic"
LONGEST_NAME = 80
CHECKED = "sensitive_checked"
"""In a city's mapping, once the analyst has gone through its types."""

# The first match names an offense's group, so the narrower patterns come first.
_GROUPS = {
    "Homicide": r"homicid|murder|manslaught",
    "Robbery": r"robb|carjack|mugging",
    "Assault": r"assault|\bass?lt|batter|shooting|wounding|violence|against (a|the) person|\badw\b",
    "Theft from vehicles": (
        r"(theft|larc|burg|steal).*(from|\bf/|frm) ?(a )?(auto|(mo?to?r )?veh|car\b|mv\b)|veh\w* parts"
        r"|(car|auto|vehicle) (break|prowl|burg)|burglary\W+(of |to )?(an? )?(motor )?(veh|auto|car\b)"
    ),
    "Burglary": r"burg|break(ing)? (and|&) ?enter|\bb ?& ?e\b|home invasion",
    "Vehicle theft": (
        r"(auto|veh\w*|car) (theft|crime)|stolen (veh|auto|car)|vehicle\W+stolen"
        r"|(theft|larceny) of (an? )?(motor )?(veh|auto|car\b)"
    ),
    "Fraud": r"fraud|forger|embezz|counterfeit|identity|deceit|decepti|bunco|extort|bad check",
    "Theft": r"theft|larc|shoplift|pickpocket|purse|steal|stolen",
    "Arson": r"(?<!damage and )arson",
    "Vandalism": r"vandal|destruc|damage|mischief|graffiti",
    "Weapons": r"weapon|firearm|\bguns?\b|explosive|shots fired",
    "Drugs and alcohol": r"drug|narco|controlled subst|marijuana|cannabis|liquor|alcohol",
    "Traffic": r"traffic|\bdui\b|\bdwi\b|\bouil\b|driving|accident|collision|hit (and|&) run",
    "Public order": r"disorder|public (order|peace)|loiter|trespass|anti.?social|obstruct|harr?ass|stalk|threat",
}
_HIERARCHY = [
    "Homicide",
    SEXUAL,
    "Robbery",
    "Assault",
    "Burglary",
    "Vehicle theft",
    "Theft from vehicles",
    "Theft",
    "Arson",
]
OTHER = "Other"


def suggested_groups(city: City) -> dict[str, set[str]]:
    """The groups with their types. A sensitive one may have none, and only records that a column puts in it."""
    members: dict[str, set[str]] = {}
    # Ready-made counts can overlap, so they are never summed unasked.
    for name in incident_types(city):
        for group in city.crime_types[name].groups:
            members.setdefault(group, set()).add(name)
    concerns = 0 if city.incidents is None else np.bitwise_or.reduce(city.incidents["concerns"].to_numpy())
    return members | {group: set() for group, bit in CONCERNS.items() if bit & concerns and group not in members}


def incident_types(city: City) -> list[str]:
    """The crime types, without those that came as ready-made counts."""
    return [name for name in city.crime_types if city.counts is None or name not in city.counts]


def members_of(city: City, group: Group) -> frozenset[str]:
    kinds = suggested_groups(city)
    return frozenset(city.crime_types.keys() & set(group.types)).union(*(kinds.get(kind, ()) for kind in group.kinds))


def named_types(city: City, names: Iterable[str], option: str = "") -> set[str]:
    """The types of these types and groups, in any letter case.

    With an `option` to blame, a name that is neither is an error.
    """
    found = set()
    for wanted in names:
        key = wanted.strip().casefold()
        matches = {n for n, kind in city.crime_types.items() if key in map(str.casefold, (n, *kind.groups))}
        matches = matches.union(*(members_of(city, g) for name, g in city.groups.items() if name.casefold() == key))
        if option and not matches:
            raise InputError(
                f'There is no crime type "{wanted}". The types are: {listed(city.crime_types, 30)}.', option
            )
        found |= matches
    return found


def cleared_types(city: City, names: Iterable[str]) -> set[str]:
    """A name that is both means the type alone, so that clearing Assault leaves domestic assault protected."""
    types = {name.casefold(): name for name in city.crime_types}
    keys = [name.strip().casefold() for name in names]
    return {types[key] for key in keys if key in types} | named_types(city, [key for key in keys if key not in types])


def group_of(city: City, names: Iterable[str], flagged: str = "", only: Filter = NO_FILTER) -> Group:
    """A group from names of suggested groups and of types. A name that is both means the group."""
    kinds = {kind.casefold(): kind for kind in suggested_groups(city)}
    wanted = [name.strip() for name in names]
    types = named_types(city, [name for name in wanted if name.casefold() not in kinds], "include")
    whole = tuple(kinds[name.casefold()] for name in wanted if name.casefold() in kinds)
    return Group(tuple(sorted(types)), whole, flagged, only)


def with_group(city: City, name: str, group: Group | None) -> City:
    """None deletes the analyst's group, which brings back any suggested one of that name."""
    name, taken = " ".join(name.split()), {other.casefold(): other for other in [*suggested_groups(city), *city.groups]}
    name = taken.get(name.casefold(), name)
    if group is None:
        if name not in city.groups:
            raise InputError(f'{city.name} has no group "{name}" of its own.')
        return replace(city, groups={other: kept for other, kept in city.groups.items() if other != name})
    if not 0 < len(name) <= LONGEST_NAME or name.casefold() in ("all", ALL.casefold(), FLAGGED.casefold()):
        raise InputError(
            f'A group needs a name of up to {LONGEST_NAME} characters, other than "{ALL}" and "{FLAGGED}".'
        )
    if group.flagged not in ("", ONLY, ALSO):
        raise InputError(f'Flagged rows can be "{ONLY}" or "{ALSO}" in a group, and not "{group.flagged}".')
    if group.flagged and (city.incidents is None or not city.incidents["flagged"].any()):
        raise InputError(
            f"No incident of {city.name} is flagged. Import it with a column such as Domestic among the "
            "sensitive flags.",
            "flag",
        )
    members = members_of(city, group)
    if not (members or group.kinds) and group.flagged != ALSO and name not in suggested_groups(city):
        raise InputError("A group needs at least one crime type.")
    if city.counts is not None and 0 < len(members & set(city.counts)) < len(members) + bool(group.flagged):
        raise InputError("A group cannot mix ready-made counts with incident records.")
    if group.filter and not members <= set(incident_types(city)):
        raise InputError("Ready-made counts cannot be filtered.")
    return replace(city, groups=city.groups | {name: replace(group, filter=name_filter(city, group.filter))})


def check_unused(city: City, name: str) -> None:
    """A new group may not take the place of another, or hide a crime type."""
    known = {"group": [*city.groups, *suggested_groups(city)], "crime type": list(city.crime_types)}
    for kind, names in known.items():
        if taken := next((other for other in names if other.casefold() == " ".join(name.casefold().split())), None):
            raise InputError(f'{city.name} already has a {kind} called "{taken}". Choose another name.')


def with_sensitive(city: City, names: Collection[str]) -> City:
    """Exactly these types. Their coordinates are deleted, and come back only with a new import."""
    types = {name: replace(kind, sensitive=name in names) for name, kind in city.crime_types.items()}
    tables = {name: getattr(city, name) for name in ("incidents", "dropped")}
    private = {name: without_sensitive_points(rows, names) for name, rows in tables.items() if rows is not None}
    marked = replace(city, crime_types=types, **private)
    # A name must not rest on the places of records that have just turned sensitive.
    return marked if set(names) <= set(city.sensitive_types) else with_street_names(marked, afresh=True)


def suggest_groups(offense: str) -> tuple[str, ...]:
    """A type's groups, the main one first. Sensitive ones cut across: a domestic assault is also an assault."""
    text, sensitive = plain_words(offense), sensitive_groups(offense)
    main = [group for group, pattern in _GROUPS.items() if re.search(pattern, text)][:1]
    if SEXUAL in sensitive and main != ["Homicide"]:
        main = []
    return (*main, *sensitive) or (OTHER,)


def new_type(name: str, label: str = "") -> CrimeType:
    """`label` is what a code stands for."""
    return CrimeType(suggest_groups(label or name), is_sensitive_type(label or name), label=label)


def seriousness(offense: str) -> int:
    """Lower is more serious, after the FBI's hierarchy for reports with several offenses."""
    group = suggest_groups(offense)[0]
    return _HIERARCHY.index(group) if group in _HIERARCHY else len(_HIERARCHY)
