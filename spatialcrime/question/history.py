"""The ordinary incidents that a forecast may learn from: a crime's own, and those of other kinds that people report."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from spatialcrime.city.choices import crime_choices, types_in
from spatialcrime.city.city import UNPLACED, City
from spatialcrime.question.counts import fine_records
from spatialcrime.question.question import Selection

# Drugs, weapons, traffic and disorder mostly show where officers were, so a forecast from them would send them back.
REPORTED = (
    "Homicide",
    "Robbery",
    "Assault",
    "Theft from vehicles",
    "Burglary",
    "Vehicle theft",
    "Theft",
    "Arson",
    "Vandalism",
)
FOUND_BY_PATROL = ("Drugs and alcohol", "Weapons", "Traffic", "Public order")


@dataclass(frozen=True, eq=False)
class History:
    """Rows have time, area, weight, longitude, latitude, and any street, duration and timed."""

    own: pd.DataFrame
    others: dict[str, pd.DataFrame]
    """By group, without the rows of `own`."""
    sensitive: pd.DataFrame
    """The time and weight of the crime's own that are left out."""

    @property
    def has_points(self) -> bool:
        return bool(self.own["longitude"].notna().mean() > 0.5)

    def located(self) -> History:
        """With only the rows that have a point."""
        others = {name: rows.dropna(subset="longitude") for name, rows in self.others.items()}
        return History(self.own.dropna(subset="longitude"), others, self.sensitive)


def history_until(city: City, selection: Selection, today: date) -> History:
    """Nothing after that day is in it."""

    def records(chosen: Selection, *columns: str) -> pd.DataFrame:
        return fine_records(city, chosen, ((date.min, today),), "longitude", "latitude", *columns)

    def ordinary(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[~rows["sensitive"] & (rows["area"] != UNPLACED)]

    own, others = records(selection, "street", "duration", "timed"), {}
    for label, choice in crime_choices(city).items():
        if choice.is_group and choice.name in REPORTED and _kinds(city, (label,)).isdisjoint(FOUND_BY_PATROL):
            rows = ordinary(records(Selection((label,))))
            others[choice.name] = rows[~rows.index.isin(own.index)]
    return History(
        ordinary(own),
        {name: rows for name, rows in sorted(others.items()) if len(rows)},
        own.loc[own["sensitive"], ["time", "weight"]],
    )


def patrol_warnings(city: City, selection: Selection) -> list[str]:
    """One, if the crime is of a kind that officers find for themselves."""
    if _kinds(city, selection.crimes) <= set(FOUND_BY_PATROL):
        return [
            "These offenses mostly show where officers were. Patrolling by them sends officers back to the same places."
        ]
    return []


def _kinds(city: City, crimes: tuple[str, ...]) -> set[str]:
    return {city.crime_types[name].groups[0] for name in types_in(city, crimes)}
