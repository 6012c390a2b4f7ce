"""Offense names -> crime types, with their suggested groups."""

import re

from spatialcrime.city.city import CrimeType
from spatialcrime.privacy.records import is_sensitive_type
from spatialcrime.privacy.vocabulary import SEXUAL, plain_words, sensitive_groups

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
