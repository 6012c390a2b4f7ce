"""A city without its sensitive records, or any trace of where and when they were."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.city.choices import city_totals, crime_choices, totals_of
from spatialcrime.city.city import COUNTED, WITHHELD, City
from spatialcrime.city.groups import ALL
from spatialcrime.city.outcomes import every_row, tally_of
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.hexagons import is_grid, shrunk
from spatialcrime.privacy.records import is_sensitive, measures_sensitive_crime

SHARED = "This is a copy for sharing. It has no sensitive records, report numbers, line numbers or uncounted rows."


def for_sharing(city: City) -> City:
    """It keeps only how many each group and remaining type lacks, over the whole city and record."""
    types = {name: kind for name, kind in city.crime_types.items() if not kind.sensitive}
    tables: dict[str, Any] = {"dropped": None}
    if (rows := city.incidents) is not None:
        tables["incidents"] = _without_gaps(rows[~is_sensitive(rows, city.sensitive_types)])
    if (rows := city.count_history) is not None:
        tables["count_history"] = _without_gaps(rows[rows["name"].isin(types)])
    if city.counts is not None:
        tables["counts"] = None if (counts := city.counts.filter(list(types))).empty else counts
    copy = replace(city, **tables)
    if city.crime_types and copy.incidents is None and copy.counts is None:
        raise InputError(f"Every record of {city.name} is sensitive, so a copy for sharing would be empty.")
    if copy.incidents is not None and is_grid(city):
        # A hexagon with nothing in it would show where a sensitive record was.
        copy = shrunk(copy)
    copy = replace(
        copy, measures={name: own for name, own in city.measures.items() if not measures_sensitive_crime(name)}
    )
    if (rows := copy.measure_history) is not None:
        copy = replace(copy, measure_history=_without_gaps(rows[rows["name"].isin(copy.measures)]))

    tally = {name: city.tally[name] for name in types if copy.counts is not None and name in copy.counts}
    tally |= {} if copy.incidents is None else tally_of(every_row(copy))
    totals = city_totals(city)
    lacking = totals[totals["sensitive"]].groupby("type")[COUNTED].sum()
    for name, outcomes in tally.items():
        if count := int(lacking.get(name, 0)) + city.tally[name].get(WITHHELD, 0):
            tally[name] = outcomes | {WITHHELD: count}
    withheld = {
        choice.name: count
        for label, choice in crime_choices(city).items()
        if choice.is_group and (count := int(totals_of(city, [label]).query("sensitive")[COUNTED].sum()))
    }
    withheld |= {ALL: int(lacking.sum())} if lacking.any() else {}
    return replace(
        copy,
        crime_types={name: kind for name, kind in types.items() if name in tally},
        tally=tally,
        values=copy.values[list(copy.measures)],
        withheld=withheld | {name: count and count + withheld.get(name, 0) for name, count in city.withheld.items()},
        groups={
            name: replace(own, types=tuple(n for n in own.types if n in tally)) for name, own in city.groups.items()
        },
        # The import's notes quote line numbers, and counts for single files.
        notes=[SHARED],
    )


def _without_gaps(rows: pd.DataFrame) -> pd.DataFrame | None:
    """Missing line numbers, report numbers and names would each show where a record was taken out."""
    if rows.empty:
        return None
    used = {name: rows[name].cat.set_categories(sorted(rows[name].unique())) for name in rows.select_dtypes("category")}
    used.pop("outcome", None)
    return rows.assign(**used, **{name: np.zeros_like(rows[name]) for name in ("line", "report") if name in rows})
