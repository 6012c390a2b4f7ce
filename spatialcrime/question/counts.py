"""A city's records of some crimes -> protected counts. No analysis reads the records in any other way."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.city.choices import types_in
from spatialcrime.city.city import COUNTED, UNPLACED, City, Span
from spatialcrime.city.coverage import union, within
from spatialcrime.city.districts.layers import layers_of
from spatialcrime.city.districts.shares import area_shares, as_areas, main_districts
from spatialcrime.city.times_of_day import timed_shares
from spatialcrime.memo import remembered
from spatialcrime.privacy.counts import (
    Counts,
    ProtectedCounter,
    countable_months,
    large_districts,
    large_places,
    with_places_hidden,
)
from spatialcrime.privacy.records import is_sensitive
from spatialcrime.question.crimes import (
    chosen_spans,
    has_dates,
    last_twelve_months,
    ready_made,
    shared_spans,
    table_unit,
)
from spatialcrime.question.question import Selection
from spatialcrime.question.selecting import is_filtered, selected_rows


@dataclass(frozen=True, eq=False)
class DatedCounts(Counts):
    spans: tuple[Span, ...]
    shortened: bool
    """Whether fewer dates are counted than were asked for."""


def is_large(city: City, layer: str | None = None) -> np.ndarray:
    """For each area, or each district of a layer: whether its counts are always exact."""
    return large_places(_residents(city)) if layer is None else _large_districts(city, layer)[:-1]


@remembered
def _residents(city: City) -> np.ndarray:
    name = city.measure_for("population")
    return city.values[name].to_numpy() if name else np.full(len(city.areas), np.nan)


@remembered
def _large_districts(city: City, layer: str) -> np.ndarray:
    """A last entry is for the part of the city that is in none."""
    shares = area_shares(city, layer)
    if not layers_of(city)[layer].column:
        # A sensitive record has no point, so unless it names a district it goes with the whole of its area.
        shares = 1.0 * (main_districts(shares)[:, None] == np.arange(shares.shape[1]))
    return large_districts(_residents(city), np.column_stack([shares, (1 - shares.sum(axis=1)).round(9)]))


@remembered
def counter_for(city: City, selection: Selection, layer: str | None = None) -> ProtectedCounter:
    """The counter by area or, for incidents, by the districts of a layer."""
    return ProtectedCounter(_records(city, selection, layer), is_large(city, layer), is_filtered(city, selection))


def count_crimes(city: City, selection: Selection, start: date | None, end: date | None) -> DatedCounts:
    crimes, covered, counter = selection.crimes, shared_spans(city, selection), counter_for(city, selection)
    is_dated = has_dates(city, crimes)
    if is_dated and counter.has_only_ranges and not (start or end) and (months := countable_months(covered)):
        start, end = last_twelve_months(months)
    spans = chosen_spans(city, selection, start, end)
    if not is_dated:
        return DatedCounts(**vars(counter.count(())), spans=spans, shortened=False)
    clipped = len(spans) > 1 or bool((start and start < spans[0][0]) or (end and end > spans[-1][1]))
    recorded = union(span for name in types_in(city, crimes) for span in city.crime_types[name].spans)
    narrowed = not (start or end) and last_twelve_months(recorded) != (spans[0][0], spans[-1][1])
    return DatedCounts(**vars(counter.count(spans)), spans=spans, shortened=clipped or narrowed)


def fine_records(
    city: City, selection: Selection, spans: tuple[Span, ...], *columns: str, layer: str | None = None
) -> pd.DataFrame:
    """Records for hours, days and points: time, area, weight, sensitive, and those of the `columns` that the city
    has. "timed" is each one's `timed_shares`.

    A small area's sensitive records are all in one more area, past the last. None has coordinates. With a `layer`, its
    districts are the areas.
    """
    records = _records(city, selection, layer, columns)
    during = records[within(records["time"].to_numpy(), spans)] if spans else records
    return with_places_hidden(during, is_large(city, layer))


def ordinary_by_area_and_district(city: City, selection: Selection, spans: tuple[Span, ...], layer: str) -> np.ndarray:
    """The counts without any sensitive record. A last column is for those in no district."""
    rows = fine_records(city, selection, spans).query("~sensitive")
    districts = as_areas(city, layer).incidents["area"][rows.index]  # type: ignore[index]
    counts = np.zeros((len(city.areas) + 1, len(is_large(city, layer)) + 1))
    np.add.at(counts, (rows["area"], districts), rows["weight"])
    return counts[:-1].clip(min=0)


@remembered
def records_by_type(city: City, spans: tuple[Span, ...]) -> dict[str, list[int]]:
    """How many ordinary and sensitive ones the whole city had on these dates or, given none, on any."""
    sums = {
        name: [city.tally[name][COUNTED] * (kind.sensitive == side) for side in (False, True)]
        for name, kind in city.crime_types.items()
    }
    if (rows := city.incidents) is not None:
        among = within(rows["time"].to_numpy(), spans) if spans else slice(None)
        types = rows["type"].cat
        cells = 2 * types.codes.to_numpy(int) + is_sensitive(rows, city.sensitive_types)
        counts = np.bincount(cells[among], minlength=2 * len(types.categories)).reshape(-1, 2)
        sums |= zip(types.categories, counts.tolist(), strict=True)
    return sums


@remembered
def _selected(city: City, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """The incidents' positions, and which of them are sensitive."""
    chosen = np.flatnonzero(selected_rows(city, selection)).astype(np.int32)
    return chosen, is_sensitive(city.incidents, city.sensitive_types)[chosen]


def _records(city: City, selection: Selection, layer: str | None, columns: tuple[str, ...] = ()) -> pd.DataFrame:
    """A table's counts are records too, at the start of their periods. A weight of NaN is unknown."""
    if names := ready_made(city, selection.crimes):
        assert city.counts is not None
        if city.count_history is not None and table_unit(city, selection.crimes):
            rows = city.count_history[city.count_history["name"].isin(names)]
        else:
            rows = city.counts[names].melt(var_name="name", ignore_index=False).reset_index(names="area")
        time, sensitive = rows.get("start", np.datetime64("NaT", "s")), rows["name"].isin(city.sensitive_types)
        return pd.DataFrame({"time": time, "area": rows["area"], "weight": rows["value"], "sensitive": sensitive})
    every = (as_areas(city, layer) if layer else city).incidents
    assert every is not None
    chosen, sensitive = _selected(city, selection)
    taken = {name: every[name].array[chosen] for name in ("time", "area", "weight", *columns) if name in every}
    rows = pd.DataFrame(taken | {"sensitive": sensitive}, every.index[chosen], copy=False)
    rows = rows.assign(timed=timed_shares(city)[chosen]) if "timed" in columns else rows
    if layer and not (large := _large_districts(city, layer))[-1]:
        has_area = city.incidents["area"].to_numpy()[chosen] != UNPLACED  # type: ignore[index]
        rows["area"] = rows["area"].mask(rows["sensitive"] & has_area & (rows["area"] == UNPLACED), len(large) - 1)
    return rows
