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
_CAPITALS = r"[NS][EW]?|[EW]|US|MLK|JFK|II+"
_FOREIGN = (
    r"(?i)(rue|calle|carrera|avenida|avenue|rua|via|chemin|paseo) .+|.*(stra(ß|ss)e|str\.?|weg|gasse|allee|platz|way)"
)
_HOUSE_NUMBER = r"(?i)^(#?\d[\dX]*[A-Z]?|XX+|unit)(\s*-\s*[\dX]+)?(\s+1/2)?,?\s+((block|blk)\.?\s+(of\s+)?)?"
# What follows is a second street, a unit or the town.
_END = r"(?i)\s*([,;&/\\@#(]|\s(and|at|apt|unit|suite|ste)\b).*"
_NUMBERED = "#"
MOST_WORDS = 6


def printed_name(name: str) -> str:
    """For example, "6TH STREET SOUTHEAST" becomes "6th St SE"."""
    words = name.split()
    if name.isupper() or name.islower():
        words = [word.upper() if re.fullmatch(_CAPITALS, word.upper()) else word.capitalize() for word in words]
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
    return bool(re.search(rf"(?i)\b\d+[a-z]?\s+(\S+\s+){{1,4}}({'|'.join(_KINDS)})\b", text))


def _street(address: str) -> str:
    words = re.sub(_END, "", address.removeprefix(_NUMBERED)).split()
    plain = [word.lower().rstrip(".") for word in words]
    # "St" may also open a name, as in "N St Louis Ave".
    if kinds := [place for place, word in enumerate(plain) if place and word in _KINDS]:
        last = kinds[-1]
        is_lettered = last == 1 and len(words[0]) == 1 and len(words) == 3 and len(words[2]) == 1
        has_ending = is_lettered or re.fullmatch(
            rf"[ns][ew]?|[ew]|{'|'.join(_QUADRANTS)}", "".join(plain[last + 1 :][:1])
        )
        words = words[: last + 1 + bool(has_ending)]
        numbers = [word for word in plain[: last - 1] if re.search(r"\d", word)]
        is_street = not numbers and (address.startswith(_NUMBERED) or not plain[last - 1].isdigit())
    else:
        words = re.sub(r"\s+\d+\s?\w?$", "", " ".join(words)).split()
        name = " ".join(words)
        is_worded = len(words) <= 3 and not re.search(r"\d", name) and name.lower() not in _KINDS
        is_street = is_worded and (address.startswith(_NUMBERED) or bool(re.fullmatch(_FOREIGN, name)))
    return printed_name(" ".join(words)) if is_street and len(words) <= MOST_WORDS else ""
