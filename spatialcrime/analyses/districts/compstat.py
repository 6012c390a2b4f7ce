"""The CompStat counts: 7 days, 28 days and the year to date against earlier ones, by district and by crime."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.analyses.recent.counting import Comparison, Recent, recent_change
from spatialcrime.analyses.recent.view import by_place
from spatialcrime.city.choices import crime_choices, main_choices
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.engine.fit import Progress
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.counts import is_large
from spatialcrime.question.crimes import cautions
from spatialcrime.question.places import WHOLE_CITY
from spatialcrime.question.question import Question
from spatialcrime.results.answer import count_columns
from spatialcrime.runner import computation

ELSEWHERE, UNSHOWN = "No district or location", "Sensitive, in small places"
MOST_CRIMES = 8


@dataclass(frozen=True, eq=False)
class CompStat:
    chosen: Recent
    layer: str | None
    places: list[str]
    """The districts, ELSEWHERE, UNSHOWN and WHOLE_CITY."""
    kinds: list[str]
    """Of crime, the largest first. Only some have rows."""
    rows: pd.DataFrame
    """crime (blank for the chosen), against, window, place (a position), now and earlier with their limits, flag."""
    cautions: tuple[str, ...]
    small_districts: list[str]

    @property
    def districts(self) -> list[str]:
        return self.places[:-3]


@computation("CompStat sheet", Question.of_counts)
def count_compstat(city: City, question: Question, progress: Progress | None, layer: str | None) -> CompStat:
    """Without a layer, the sheet is the whole city's alone."""
    chosen, kinds = recent_change(city, question, layer), main_choices(city)
    found, filtered = {"": chosen}, [label for label, choice in crime_choices(city).items() if choice.filter]
    for place, label in enumerate([*kinds, *filtered]):
        # A commander expects homicide on the sheet, however rare it is.
        if place < MOST_CRIMES or label.casefold().startswith("homicide") or label in filtered:
            # Another type's record may end earlier.
            with suppress(SpatialCrimeError):
                found[label] = recent_change(
                    city, replace(question, crimes=(label,), start=None, end=chosen.today), layer
                )
    found = {label: recent for label, recent in found.items() if recent.today == chosen.today}
    tables = [
        _by_place(change, bool(layer)).assign(crime=label)
        for label, recent in found.items()
        for change in recent.comparisons
        if change.earlier
    ]
    names = district_layers(city)[layer]["name"] if layer else pd.Series([], dtype=str)
    places = [
        *names.mask(names.isin([ELSEWHERE, UNSHOWN, WHOLE_CITY]), names + " (district)"),
        ELSEWHERE,
        UNSHOWN,
        WHOLE_CITY,
    ]
    small = [name for name, large in zip(places[:-3], is_large(city, layer), strict=False) if not large]
    lacks = cautions(
        city, replace(chosen.selection, crimes=tuple(dict.fromkeys([*chosen.selection.crimes, *filter(None, found)])))
    )
    return CompStat(chosen, layer, places, kinds, pd.concat(tables, ignore_index=True), lacks, small)


def _by_place(change: Comparison, has_districts: bool) -> pd.DataFrame:
    assert change.earlier
    rest: dict[str, Any] = {"flag": [0, 0, change.city_flag or 0]}
    for side, counts in (("now", change.now), ("earlier", change.earlier)):
        rest |= count_columns(side, np.array([[counts.unplaced, counts.left_out, counts.whole_city]] * 2))
    table = pd.concat([by_place(change) if has_districts else None, pd.DataFrame(rest)], ignore_index=True)
    return table.assign(window=change.window, against=change.against).reset_index(names="place")
