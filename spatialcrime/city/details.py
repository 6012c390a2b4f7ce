"""The incidents' descriptive columns, such as weapon and premises, as they are stored."""

import re
from hashlib import sha256

import pandas as pd

from spatialcrime.text import squash

PREFIX = "detail: "
BLANK, NOT_READ = "(blank)", "(not read)"
"""The second is for a row whose file lacked the column, or was imported before such columns were kept."""
_RARE = "(rare) "

# These match a whole heading, without case or punctuation. Nothing else is kept, so no column on a person is.
KINDS = {
    "weapon": r"(primary)?(weapons?|firearm|gun)(used|type|involved|force)?(de?sc(ription)?)?\d?|method"
    r"|(tipo(de)?)?arma(empleada)?|arme|tatmittel|waffe",
    "premises": r"prem(ises?|is)?(type?)?(de?sc(ription)?)?|(location|loc|place|scene)(type|category|de?sc(ription)?)"
    r"|(tipo(de)?)(lugar|local)|typedelieu|tatortlichkeit",
    "description": r"(offen[cs]e|crime|incident|charge|pd|nibrs|ucr)?(sub(type|category)|de?sc(ription)?)"
    r"|descripcion|descricao|modalidad|beschreibung",
    "shift": r"shift|watch|tour|turno|schicht",
    "call source": r"(call|report)(source|origin)|how(received|reported)|(officer|self)initiated|filedonline",
}


def stored_details(rows: pd.DataFrame | None) -> dict[str, str]:
    """Heading -> the stored column."""
    return {} if rows is None else {name.removeprefix(PREFIX): name for name in rows if name.startswith(PREFIX)}


def kind_of(heading: str) -> str | None:
    return next((kind for kind, pattern in KINDS.items() if re.fullmatch(pattern, squash(heading))), None)


def digest(value: str) -> str:
    """Stored in place of a rare value, which could be a remark about a person. It is the same for any spelling."""
    key = " ".join(value.casefold().replace("_", " ").split()).rstrip(".")
    return value if is_digest(value) else _RARE + sha256(key.encode()).hexdigest()[:12]


def is_digest(value: str) -> bool:
    return value.startswith(_RARE)
