"""Counts by district, as they may be shown."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialcrime.analyses.crimes import chosen_incidents, crime_choices
from spatialcrime.cities.city import UNPLACED, City, Span
from spatialcrime.cities.coverage import within
from spatialcrime.cities.district_shares import area_shares, as_areas
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.present.formats import DASH
from spatialcrime.present.masking import blurred

A_FEW = "a few"


class Totals(NamedTuple):
    """Each district, then whatever is in none, then the whole city."""

    counts: np.ndarray
    rough: np.ndarray
    """Whether it takes in a hidden count, or a share of an area's."""


class DistrictCounts:
    """Each sensitive type is blurred area by area before it is added, so no difference of two totals uncovers it."""

    def __init__(self, city: City, layer: str, crimes: tuple[str, ...], spans: tuple[Span, ...] = ()) -> None:
        self.shares = area_shares(city, layer, spans)
        rows = chosen_incidents(city, crimes, spans, ["type", "time", "area", "weight"])
        choices = [crime_choices(city)[label] for label in crimes]
        whole = [name for choice in choices for name in choice.types - choice.flagged_only]
        is_public = rows["type"].isin([name for name in whole if not city.crime_types[name].sensitive])
        self._private, self._public = rows[~is_public], rows[is_public]
        districts = as_areas(city, layer).incidents["area"]  # type: ignore[index]
        self._public["area"] = districts[self._public.index]
        self._private["district"] = districts[self._private.index]

    def during(self, dates: Span | None = None) -> Totals:
        def among(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[within(rows["time"].to_numpy(), (dates,))] if dates else rows

        def by_place(rows: pd.DataFrame, size: int) -> np.ndarray:
            return np.roll(np.bincount(rows["area"] - UNPLACED, rows["weight"], size + 1), -1).clip(min=0)

        exact = by_place(among(self._public), self.shares.shape[1])
        parts = [Totals(np.append(exact, exact.sum()), np.zeros(len(exact) + 1, bool))]
        for _, rows in among(self._private).groupby("type", observed=True):
            hidden = np.isin(counts := by_place(rows, len(self.shares)), HIDDEN)
            unlocated = rows[rows["area"] == UNPLACED]
            named = by_place(unlocated.assign(area=unlocated["district"]), self.shares.shape[1])[:-1]
            parts.append(_with_unlocated(shared_out(self.shares, blurred(counts, hidden), hidden), named))
        counts, rough = zip(*parts, strict=True)
        return Totals(np.sum(counts, axis=0).round(), np.any(rough, axis=0))


def _with_unlocated(totals: Totals, named: np.ndarray) -> Totals:
    """Moves those with a district and no area into it. Their total is published, so each count is made rough."""
    moved = np.where(named > 0, named // HIDDEN.stop * HIDDEN.stop + HIDDEN.stop // 2, 0)
    counts = totals.counts + np.append(moved, [-moved.sum(), 0])
    return Totals(counts.clip(min=0), totals.rough | np.append(named > 0, [named.any(), False]))


def shared_out(shares: np.ndarray, counts: np.ndarray, hidden: np.ndarray) -> Totals:
    """`counts` has a last entry for the incidents in no area."""
    shares = np.vstack([shares, np.zeros(shares.shape[1])])
    shares = np.column_stack([shares, (1 - shares.sum(axis=1)).round(9), np.ones(len(shares))])
    return Totals(
        counts @ shares, ((shares > 0) & (hidden[:, None] | ((shares < 1) & (counts > 0)[:, None]))).any(axis=0)
    )


def roughly(counts: pd.Series, approximate: pd.Series) -> pd.Series:
    """Numbers if all are exact, and otherwise text. A small approximate count would pass for a hidden one."""
    if not approximate.any():
        return counts.astype("Int64")
    text = counts.map("{:,.0f}".format, na_action="ignore").fillna(DASH).astype(str)
    return text.mask(approximate, ("about " + text).mask(counts < HIDDEN.stop, A_FEW))
