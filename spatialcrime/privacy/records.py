"""Which records are sensitive: those whose descriptive columns or flags say so, and those of a sensitive type."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.privacy.codes import code_names
from spatialcrime.privacy.vocabulary import CONCERNS, may_be_sensitive, plain_words, sensitive_groups, sensitive_terms

# These match a whole heading, without case or punctuation.
FLAG_HEADINGS = (
    r"(is)?(domestic(violence|related|abuse|incident)?|dv(related)?|familyviolence|childabuse|sensitive)"
    r"(flag|indicator|ind|yn)?"
)
DESCRIPTIVE_HEADINGS = (
    # Those of a place, a person or an outcome would take a family restaurant for a family offense.
    r"(?!.*(location|loc(de?sc|typ)|prem|place|addr|street|block|propert|business|weapon|(?<!up)(?<!consoli)date|time"
    r"|sex$|race|id$|bias|dispos|clear|status|outcome|lugar|lieu|tatort))"
    r".*(de?scr?|offen[cs]e|ofns|crime|crm|categ|type|class|statute|charge|ibr|ucr|fbi|nature|violation|title|relation"
    r"|problem|(^|general|penal)code|^law|section$|incident$|delit|delikt|tipo|conducta|hecho|rubrica|infrac|libell"
    r"|straftat|tatbestand|modalidad).*"
)
# Anything else in a flag column marks the row, since a wrong "no" would expose it.
_NO = r"|fals[eo]|falsch|faux|nein|n[ãa]o|f|n|0([.,]0+)?|u|unk(nown)?|none|null|nan|n/?a|-|no([nt]?\b.*|ndomestic)"
_YES = r"y(es)?|t(rue)?|x|-?1([.,]0+)?|s[ií]m?|s|oui|vrai|ja?|wahr|verdade(i?ro)"
MOST_CODES = 1000
_CRIME_WORDS = (
    r"rape|stalk|molest|viol|assault|abus|offen[cs]e|crim|batter|incident|gewalt|delit|estupro|\bdv\b|\bipv\b"
)


@dataclass(frozen=True)
class Recognized:
    flagged: np.ndarray
    concerns: np.ndarray
    """Per record, the bits of the sensitive groups that its columns name."""
    reasons: Counter[str]
    """How many records each reason applies to, whether or not it was cleared. None quotes a cell's own text."""


def find_sensitive(
    size: int, descriptions: Mapping[str, pd.Series], flags: Mapping[str, pd.Series], cleared: Collection[str] = ()
) -> Recognized:
    """The columns are by heading. `cleared` has the reasons, or whole columns, that the analyst has ruled out."""
    found = Recognized(np.zeros(size, bool), np.zeros(size, np.uint8), Counter())

    def applies(heading: str, reason: str, records: int) -> bool:
        found.reasons.update({reason: records} if records else {})
        return {heading.casefold(), reason.casefold()}.isdisjoint(name.strip().casefold() for name in cleared)

    for heading, column in descriptions.items():
        codes, distinct = pd.factorize(column)
        texts, bits, records = pd.Series(distinct, dtype=str), np.zeros(len(distinct), np.uint8), np.bincount(codes)
        texts = texts.replace(code_names(texts.tolist(), heading)) if len(texts) <= MOST_CODES else texts
        for position, text in texts[may_be_sensitive(texts)].items():
            for group, term in sensitive_terms(text):
                bits[position] |= (
                    CONCERNS[group] if applies(heading, f"{heading}: {term}", int(records[position])) else 0
                )
        found.concerns[:] |= bits[codes]
    for heading, column in flags.items():
        codes, distinct = pd.factorize(column)
        is_marked = ~np.asarray(distinct.str.lower().str.fullmatch(_NO))[codes]
        if applies(heading, heading, int(is_marked.sum())):
            found.flagged[is_marked] = True
            found.concerns[is_marked] |= concerns_of(heading)
    return found


def is_flag(heading: str, column: pd.Series) -> bool:
    """Whether it is a yes-or-no column about a sensitive offense, such as "Intimate partner"."""
    if not sensitive_groups(heading) or plain_words(heading).endswith("sex"):
        return False
    return all(re.fullmatch(f"{_YES}|{_NO}", value.strip().lower()) for value in column.unique())


def measures_sensitive_crime(heading: str) -> bool:
    """True of "rape_rate" and "domestic violence", and false of "children" and "family income"."""
    return bool(sensitive_groups(heading) and re.search(_CRIME_WORDS, plain_words(heading)))


def concerns_of(offense: str) -> int:
    return sum(CONCERNS[group] for group in sensitive_groups(offense))


def is_broad_class(offense: str) -> bool:
    """Whether it is one of NIBRS's classes, which say what a crime is against and not what it is."""
    return bool(
        re.fullmatch(
            r"(?i)((crime|offen[cs]e)s? )?(against )?(the |a )?(persons?|property|society)( crimes?)?", offense
        )
    )


def is_sensitive_type(offense: str) -> bool:
    """The class of crimes against persons holds every sexual and domestic assault."""
    return bool(sensitive_groups(offense)) or (is_broad_class(offense) and "person" in offense.casefold())


def is_sensitive(records: pd.DataFrame, sensitive_types: Collection[str]) -> np.ndarray:
    """`records` has type, flagged and concerns."""
    types = records["type"].astype("category").cat
    by_type = types.categories.isin(sensitive_types)[types.codes.to_numpy()]
    return by_type | records["flagged"].to_numpy() | (records["concerns"].to_numpy() > 0)


def without_sensitive_points(records: pd.DataFrame, sensitive_types: Collection[str]) -> pd.DataFrame:
    """A sensitive record's coordinates and street are never kept."""
    sensitive = is_sensitive(records, sensitive_types)
    if "street" in records and (sensitive & (records["street"] != "")).any():
        streets = records["street"].cat.set_categories(records["street"].cat.categories.union([""]))
        records = records.assign(street=streets.mask(sensitive, "").cat.remove_unused_categories())
    if not (sensitive & records["longitude"].notna()).any():
        return records
    return records.assign(**{axis: records[axis].mask(sensitive) for axis in ("longitude", "latitude")})
