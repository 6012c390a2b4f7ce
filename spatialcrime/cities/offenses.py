"""Offense names -> suggested groups, and which of them are sensitive."""

import re

# The first match names an offense's group, so the narrower patterns come first.
_GROUPS = {
    "Homicide": r"homicid|murder|manslaught",
    "Sexual offenses": (
        r"\brapes?\b|\bsex(?! ?work)|\bsx\b|sodom|incest|molest|fondl|lewd|indecen|copulat|porn|obscen|voyeur"
        r"|peeping|\bcsc\b|human traff|trafficking (in|of) person|pander|prostitut|\bgrop|carnal"
    ),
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
# These cut across the groups above: a domestic assault is also an assault.
_CROSS_CUTTING = {
    "Domestic and family": (
        r"domestic|\bdom\b|\b[df]v\b|\bipv\b|intimate|spous|cohab|\bfamily|dating viol"
        r"|(protecti\w+|restraining) order|order of protection"
    ),
    "Offenses against children": r"child|\bchld\b|juvenile|\bminors\b|\b(a|to|of|with) minor\b(?! inj)|runaway|infant",
}
_HIERARCHY = [*list(_GROUPS)[:4], "Burglary", "Vehicle theft", "Theft from vehicles", "Theft", "Arson"]
_MISLEADING = r"\b(non|not|no)\W*(domestic|family|dv|sex\w*|weapons?)|(single|multi\w*|two)\W*family"
SENSITIVE_GROUPS = {"Sexual offenses", *_CROSS_CUTTING}
HIDDEN = range(1, 5)
"""The counts of a sensitive crime that are never shown."""
OTHER = "Other"


def suggest_groups(offense: str) -> tuple[str, ...]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|_", " ", offense).casefold()
    text = re.sub(_MISLEADING, " ", words)
    main = [group for group, pattern in _GROUPS.items() if re.search(pattern, text)]
    groups = main[:1] + [group for group in main[1:] if group in SENSITIVE_GROUPS]
    groups += [group for group, pattern in _CROSS_CUTTING.items() if re.search(pattern, text)]
    return tuple(groups) or (OTHER,)


def seriousness(offense: str) -> int:
    """Lower is more serious, after the FBI's hierarchy for reports with several offenses."""
    group = suggest_groups(offense)[0]
    return _HIERARCHY.index(group) if group in _HIERARCHY else len(_HIERARCHY)


def is_sensitive(offense: str) -> bool:
    return not SENSITIVE_GROUPS.isdisjoint(suggest_groups(offense))
