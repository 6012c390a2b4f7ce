"""Street names as a map prints them, and the street in an address. A house number is never kept."""

import re

import pandas as pd

_ABBREVIATIONS = {
    **{"street": "St", "avenue": "Ave", "av": "Ave", "road": "Rd", "boulevard": "Blvd", "bl": "Blvd", "drive": "Dr"},
    **{"place": "Pl", "court": "Ct", "lane": "Ln", "terrace": "Ter", "circle": "Cir", "square": "Sq", "trail": "Trl"},
    **{"parkway": "Pkwy", "highway": "Hwy", "freeway": "Fwy", "expressway": "Expy", "crescent": "Cres", "plaza": "Plz"},
}
_KINDS = {*_ABBREVIATIONS, *map(str.lower, _ABBREVIATIONS.values()), "way", "row", "pike", "loop", "walk", "alley"}
_QUADRANTS = {"northeast": "NE", "northwest": "NW", "southeast": "SE", "southwest": "SW"}
_CAPITALS = r"[NS][EW]?|[EW]|US|DC|MLK|JFK|II+|I-\d*"
_FOREIGN = r"(?i)(rue|calle|carrera|avenida|avenue|rua|via|chemin|paseo) .+"
_FOREIGN += r"|.*(stra(ß|ss)e|str\.?|weg|gasse|allee|platz)|broadway"
_HOUSE_NUMBER = r"(?i)^(#?\d[\dX]*[A-Z]?|XX+|unit)(\s*-\s*[\dX]+)?(\s+1/2)?,?\s+((block|blk)\.?\s+(of\s+)?)?"
# What follows is a second street, a unit or the town.
_END = r"(?i)\s*([,;&/\\@#(]|\s-\s|\s(and|at|apt|unit|suite|ste)\b).*"
_NUMBERED = "#"
MOST_WORDS = 6


def printed_name(name: str) -> str:
    """For example, "6TH STREET SOUTHEAST" becomes "6th St SE"."""
    words = [word.upper() if name.islower() else word for word in name.split()]
    words = [word.capitalize() if word.isupper() and not re.fullmatch(_CAPITALS, word) else word for word in words]
    quadrant = [words.pop()] if len(words) > 2 and words[-1].lower() in {*_QUADRANTS, "ne", "nw", "se", "sw"} else []
    if len(words) > 1:
        words[-1] = _ABBREVIATIONS.get(words[-1].lower(), words[-1])
    name = " ".join([*words, *(_QUADRANTS.get(word.lower(), word.upper()) for word in quadrant)])
    return re.sub(r"(Dr\.? )?M(artin )?\s?L(uther)? King,?( Jr\.?| Junior)?", "MLK", name).replace("I- ", "I-")


def streets_in(addresses: pd.Series) -> pd.Categorical:
    """Each address's first street, or a blank if it has none that is certain."""
    codes, distinct = pd.factorize(addresses)
    text = pd.Series(distinct, dtype=str).str.strip().str.replace(r"(?i)^on or near\s+", "", regex=True)
    numbered, rest = pd.factorize(text.str.replace(_HOUSE_NUMBER, _NUMBERED, regex=True))
    return pd.Categorical(pd.array([_street(address) for address in rest.tolist()], str)).take(numbered[codes])


def has_house_number(text: str) -> bool:
    """As in "12 Oak St", "4512 N Broadway" and "Apt 3", and not in "under $500 from a public place"."""
    word = r"(?!(ft|feet|from|of|on|in|to|or|and)\b)\S+\s+"
    street = rf"(?<![$\d,.])\b\d+[a-z]?\s+(({word}){{1,4}}({'|'.join(_KINDS)})\b|[NSEW]\.?\s+\w{{3}})"
    return bool(re.search(rf"(?i){street}|\b(apt|suite)\.? ?#?\d", text))


def _street(address: str) -> str:
    words, is_numbered = re.sub(_END, "", address.removeprefix(_NUMBERED)).split(), address.startswith(_NUMBERED)
    if length := _street_length([word.lower().rstrip(".") for word in words]):
        words = words[:length]
        # Some cities write "5 Ave".
        checked = [
            word
            for place, word in enumerate(words)
            if not (
                is_numbered
                and place < 2
                and word.isdigit()
                and length <= place + 3
                and words[place + 1].lower() in _KINDS
            )
        ]
    else:
        checked = words = re.sub(r"\s+\d+\s?\w?$", "", " ".join(words)).split()
        is_worded = len(words) <= 3 and " ".join(words).lower() not in _KINDS
        if not (is_worded and (is_numbered or re.fullmatch(_FOREIGN, " ".join(words)))):
            return ""
    has_number = any(re.search(r"\d", word) and not re.fullmatch(r"(?i)\d+(st|nd|rd|th)", word) for word in checked)
    return "" if has_number or len(words) > MOST_WORDS else printed_name(" ".join(words))


def _street_length(words: list[str]) -> int:
    """How many words it takes to reach the first kind of street, and any quadrant after that. Zero without one."""
    kinds = [place for place, word in enumerate(words) if place and word in _KINDS]
    # As in "N St Louis Ave" and "Park Place Dr", it may be a part of the name.
    kinds = [
        place
        for place in kinds
        if place == kinds[-1] or not (place + 1 in kinds or (place == 1 and len(words[0]) == 1))
    ]
    if not kinds:
        return 0
    after = "".join(words[kinds[0] + 1 :][:1])
    return kinds[0] + 1 + bool(re.fullmatch(rf"[ns][ew]|[a-z]|{'|'.join(_QUADRANTS)}", after))
