"""What a city takes as sensitive and why, and what each kind of export holds."""

import pandas as pd

from spatialcrime.city.choices import city_totals, type_label
from spatialcrime.city.city import COUNTED, City
from spatialcrime.city.groups import CHECKED, OTHER, incident_types
from spatialcrime.privacy.counts import BAND_WIDTH, FEWEST_MONTHS, LARGE_RESIDENTS
from spatialcrime.privacy.records import is_sensitive_type
from spatialcrime.privacy.vocabulary import CONCERNS, sensitive_terms
from spatialcrime.text import joined, listed, plural

RULE = (
    f"Places with under {LARGE_RESIDENTS:,} residents count sensitive records in bands of {BAND_WIDTH}, over "
    f"{FEWEST_MONTHS} or more whole months. No sensitive record’s coordinates are kept."
)
NONE = "No record is taken as sensitive."
ABOUT_BACKUP = "It has every record, setting and pin, and gives the same answers once imported. It is not encrypted."
MOST_LINES = 12


def table(city: City) -> pd.DataFrame:
    """A row for each type that is sensitive, or that has sensitive records, with the largest first."""
    totals, rows = city_totals(city).query("sensitive"), []
    for name, own in totals.groupby("type"):
        kind = city.crime_types[str(name)]
        why = _about_type(kind.label or str(name)) if kind.sensitive else _about_records(own)
        label = type_label(str(name), kind)
        rows.append((label if kind.sensitive else f"Some {label}", int(own["records"].sum()), why))
    return pd.DataFrame(rows, columns=["Type", "Records", "Why"]).sort_values("Records", ascending=False, kind="stable")


def lines(city: City) -> list[str]:
    if (found := table(city)).empty:
        return [NONE] if city.crime_types else []
    shown = [f"  {row.Type} ({row.Records:,}): {row.Why}" for row in found.head(MOST_LINES).itertuples()]
    more = [f"  and {plural(len(found) - MOST_LINES, 'more type')}"] if len(found) > MOST_LINES else []
    return [f"Taken as sensitive: {plural(int(found['Records'].sum()), 'record')}.", *shown, *more]


def unrecognized(city: City) -> list[str]:
    """A sentence, if most offense names mean nothing to the vocabulary and the analyst has not been through them."""
    names = incident_types(city)
    unknown = [name for name in names if (kind := city.crime_types[name]).groups == (OTHER,) and not kind.sensitive]
    if city.mapping.get(CHECKED) or len(unknown) <= len(names) / 2:
        return []
    return [
        f"{len(unknown):,} of {plural(len(names), 'offense name')} could not be recognized ({listed(unknown, 5)}). Any "
        "that is a sexual, domestic, stalking or child offense is not protected until you mark it."
    ]


def has_ordinary(city: City) -> bool:
    return not city.crime_types or not city_totals(city)["sensitive"].all()


def about_copy(city: City) -> str:
    if not has_ordinary(city):
        return "Every record is sensitive, so there is nothing to share."
    totals = city_totals(city)
    sensitive, counted = int(totals[COUNTED][totals["sensitive"]].sum()), int(totals[COUNTED].sum())
    text = "It has no pins, report numbers or line numbers"
    if not sensitive:
        return f"{text}. No counted record is sensitive, so it has them all."
    return (
        f"{text}, and lacks the {sensitive:,} sensitive records of {counted:,}. Each answer that they change says so."
    )


def _about_type(offense: str) -> str:
    if terms := list(dict.fromkeys(term for _, term in sensitive_terms(offense))):
        return f"By its name: {joined(terms)}"
    return "It holds sexual and domestic assaults" if is_sensitive_type(offense) else "Marked by an analyst"


def _about_records(totals: pd.DataFrame) -> str:
    counts = {group.lower(): totals["records"][totals["concerns"] & bit > 0].sum() for group, bit in CONCERNS.items()}
    counts["flagged"] = totals["records"][totals["concerns"] == 0].sum()
    return f"By other columns: {joined([f'{why} ({count:,})' for why, count in counts.items() if count])}"
