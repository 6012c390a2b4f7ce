"""The names of the FBI's offense codes: NIBRS's, and the summary UCR program's Part I and Part II numbers."""

import re
from collections.abc import Collection

# A column is in a scheme if the scheme has this share of its values. A few agencies add codes of their own.
KNOWN_SHARE = 0.6
_NIBRS = {
    "09A": "Murder",
    "09B": "Negligent manslaughter",
    "09C": "Justifiable homicide",
    "100": "Kidnapping",
    "11A": "Rape",
    "11B": "Sodomy",
    "11C": "Sexual assault with an object",
    "11D": "Fondling",
    "120": "Robbery",
    "13A": "Aggravated assault",
    "13B": "Simple assault",
    "13C": "Intimidation",
    "200": "Arson",
    "210": "Extortion",
    "220": "Burglary",
    "23A": "Pickpocketing",
    "23B": "Purse snatching",
    "23C": "Shoplifting",
    "23D": "Theft from a building",
    "23E": "Theft from a coin machine",
    "23F": "Theft from a motor vehicle",
    "23G": "Theft of vehicle parts",
    "23H": "Other larceny",
    "240": "Motor vehicle theft",
    "250": "Forgery",
    "26A": "Fraud by false pretenses",
    "26B": "Card fraud",
    "26C": "Impersonation fraud",
    "26D": "Welfare fraud",
    "26E": "Wire fraud",
    "26F": "Identity theft",
    "26G": "Computer fraud",
    "270": "Embezzlement",
    "280": "Stolen property",
    "290": "Vandalism",
    "35A": "Drug violation",
    "35B": "Drug equipment",
    "36A": "Incest",
    "36B": "Statutory rape",
    "370": "Pornography",
    "39A": "Betting",
    "39B": "Promoting gambling",
    "39C": "Gambling equipment",
    "39D": "Sports tampering",
    "40A": "Prostitution",
    "40B": "Promoting prostitution",
    "40C": "Purchasing prostitution",
    "510": "Bribery",
    "520": "Weapon violation",
    "64A": "Human trafficking, commercial sex",
    "64B": "Human trafficking, servitude",
    "720": "Animal cruelty",
    "90A": "Bad checks",
    "90B": "Curfew or loitering",
    "90C": "Disorderly conduct",
    "90D": "Driving under the influence",
    "90E": "Drunkenness",
    "90F": "Nonviolent family offense",
    "90G": "Liquor violation",
    "90H": "Peeping Tom",
    "90I": "Runaway",
    "90J": "Trespass",
    "90Z": "All other offenses",
}
# 8 and 9 are arson and other assaults, in an order that differs between the FBI's own forms.
_UCR = {
    1: "Homicide",
    2: "Rape",
    3: "Robbery",
    4: "Aggravated assault",
    5: "Burglary",
    6: "Larceny",
    7: "Motor vehicle theft",
    10: "Forgery",
    11: "Fraud",
    12: "Embezzlement",
    13: "Stolen property",
    14: "Vandalism",
    15: "Weapon violation",
    16: "Prostitution",
    17: "Sex offense",
    18: "Drug violation",
    19: "Gambling",
    20: "Offense against family and children",
    21: "Driving under the influence",
    22: "Liquor violation",
    23: "Drunkenness",
    24: "Disorderly conduct",
    25: "Vagrancy",
    26: "All other offenses",
    27: "Suspicion",
    28: "Curfew or loitering",
    29: "Runaway",
}


def code_names(values: Collection[str], heading: str = "") -> dict[str, str]:
    """The name of each value that is a code. Empty unless a scheme has most of them.

    Any small number could be a UCR code, so that scheme takes a `heading` that names it, and not its parts.
    """
    codes = {value: value.strip().upper().removesuffix(".0") for value in values if value.strip()}
    schemes = [{value: _NIBRS.get(code.zfill(3)) for value, code in codes.items()}]
    if re.search("(?i)(?<!i)ucr|fbi", heading) and "part" not in heading.lower() and set(codes.values()) != {"1", "2"}:
        # Such as 2, 02, 04A, or 200 for all of class 2.
        numbers = {value: re.fullmatch(r"(\d\d?)([A-Z]|00)?", code) for value, code in codes.items()}
        schemes.append({value: number and _UCR.get(int(number[1])) for value, number in numbers.items()})
    named = max(({value: name for value, name in scheme.items() if name} for scheme in schemes), key=len)
    return named if len(named) >= KNOWN_SHARE * len(codes) else {}
