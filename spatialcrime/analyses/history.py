"""Measures that change over time -> their values at the dates that are asked about."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialcrime.cities.city import City, Span


def values_during(city: City, periods: Sequence[Sequence[Span]], fill: bool = True) -> pd.DataFrame:
    """Every measure, with a row per area of one period and then of the next.

    Where a table has nothing for those dates, an area takes its nearest value in time, or none without `fill`.
    """
    values = pd.concat([city.values] * len(periods), ignore_index=True)
    if city.measure_history is None or not all(periods):
        return values
    for name, rows in city.measure_history.groupby("name", observed=True):
        table = rows.pivot(index=["start", "end"], columns="area", values="value").reindex(columns=city.areas.index)
        first, last = (table.index.get_level_values(edge).to_numpy("datetime64[D]").astype(int) for edge in (0, 1))
        known, averages = table.notna().to_numpy(), []
        for spans in periods:
            edges = np.array(spans, "datetime64[D]").astype(int)
            # Below one, this says how far apart they are.
            days = np.minimum(last, edges[:, 1:]) - np.maximum(first, edges[:, :1]) + 1
            weights = days.clip(min=0).sum(axis=0)[:, None] * known
            with np.errstate(invalid="ignore"):
                average = np.nansum(weights * table.to_numpy(), axis=0) / weights.sum(axis=0)
            nearest = np.where(known, days.max(axis=0)[:, None], -np.inf).argmax(axis=0)
            averages.append(np.where(np.isnan(average) & fill, table.to_numpy()[nearest, city.areas.index], average))
        values[name] = np.concatenate(averages)
    return values
