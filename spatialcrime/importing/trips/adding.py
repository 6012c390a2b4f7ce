"""A city with trips and transit lines added, and with pass-through flow as a measure."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import COUNTED, UNPLACED, City, Measure, Span, TripRecord
from spatialcrime.city.coverage import covered_spans, days_in, intersection, union, within
from spatialcrime.city.locating import METERS_PER_DEGREE
from spatialcrime.city.records import hour_of_week
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.boundaries import in_degrees
from spatialcrime.importing.geography.coordinates import parse_crs
from spatialcrime.importing.geography.placing import Placer
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.map_files import read_shapes
from spatialcrime.importing.tables.timing import timezone_of
from spatialcrime.importing.trips.reading import ACTIVITIES, ENDS, OTHER, STORED, STRAY, read_trips

PASSING, COMMUTERS_PASSING = "pass_through", "commuter_pass_through"
THIN_DAY = 0.05
_MEASURES = {
    PASSING: Measure("Trips passing through", skewed=True),
    COMMUTERS_PASSING: Measure("Commuters passing through", skewed=True),
}

STEP_METERS, MOST_STEPS = 20, 5_000_000


def with_mobility(city: City, sources: Sources, placer: Placer) -> City:
    if sources.stations and not sources.trips:
        raise InputError("A table of stations is read with the trips that name them. Give those too.", "trips")
    if sources.transit:
        links = read_transit(path := Path(sources.transit), placer)
        reached = len(np.unique(links))
        city = replace(city, transit=links, notes=[*city.notes, f"{path.name}: the lines join {reached:,} areas."])
    if sources.trips:
        rows, notes = read_trips(sources, placer, timezone_of(sources.timezone, city.areas))
        city = _with_trips(replace(city, notes=[*city.notes, *notes]), rows, sources.trip_sample)
    changed = {PASSING: sources.trips, COMMUTERS_PASSING: sources.commuting}
    return with_pass_through(city, [name for name in _MEASURES if changed[name] or name not in city.measures])


def with_pass_through(city: City, names: tuple[str, ...] | list[str] = tuple(_MEASURES)) -> City:
    """Routed on the border graph: trips in an average year, and commuters."""
    flows = {}
    if PASSING in names and city.trips is not None and (record := city.trip_record):
        per_year = city.trips["trips"] * 365.25 / days_in(record.spans) / record.fraction
        flows[PASSING] = city.trips["origin"], city.trips["destination"], per_year
    if COMMUTERS_PASSING in names and city.commuting is not None:
        flows[COMMUTERS_PASSING] = city.commuting["home"], city.commuting["work"], city.commuting["commuters"]
    for name, columns in flows.items():
        # numba takes a second to load, and many imports have nothing to route.
        from spatialcrime.city.routing import route

        origin, destination, trips = map(np.asarray, columns)
        through = route(len(city.areas), city.borders, origin, destination, trips).through[:, 0].round(3)
        city = replace(
            city, values=city.values.assign(**{name: through}), measures=city.measures | {name: _MEASURES[name]}
        )
    return city


def _with_trips(city: City, rows: pd.DataFrame, one_in: int | None) -> City:
    """A stored year is replaced if the files cover all its dates. Other stored dates stay as they are."""
    if one_in is not None and one_in < 1:
        raise InputError("A sample is one trip in N, where N is 1 or more.", "trip_sample")
    times, usable = rows["time"].to_numpy(), (rows["outcome"] == COUNTED).to_numpy()
    if not rows["trips"][usable].any():
        raise InputError(f"None of the trips can be counted. Most are left out as: {rows['outcome'].mode()[0]}.")
    spans, earlier = _covered(times[usable]), city.trip_record or TripRecord((), {})
    stored = {int(year): earlier.spans_in(int(year)) for year in earlier.tally if year}
    kept = {year: dates for year, dates in stored.items() if intersection(dates, spans) != dates}
    kept_spans = union(span for dates in kept.values() for span in dates)
    fraction = 1 / (one_in or 1)
    if kept and fraction != earlier.fraction:
        raise InputError(
            f"The stored trips are one in {1 / earlier.fraction:,.0f}, and these are one in {one_in or 1:,}. "
            "Trips that are sampled differently cannot be added together."
        )
    rows.loc[usable & ~within(times, spans), "outcome"] = STRAY
    rows.loc[usable & within(times, kept_spans), "outcome"] = STORED
    rows["year"] = np.where(np.isnat(times), 0, times.astype("datetime64[Y]").view(np.int64) + 1970).astype("int16")

    tally = {
        year: Counter(counts) for year, counts in earlier.tally.items() if kept and (not year or int(year) in kept)
    }
    for (year, outcome), count in rows.groupby(["year", "outcome"], observed=True)["trips"].sum().items():
        tally.setdefault(str(year or ""), Counter())[outcome] += int(count)
    rows = rows[rows["outcome"] == COUNTED]
    rows = rows.assign(hour_of_week=hour_of_week(rows["time"].to_numpy()).astype("int16"))
    if city.trips is not None and kept:
        rows = pd.concat([city.trips[city.trips["year"].isin(kept)], rows])
        rows = rows.assign(
            **{c: rows[c].astype(object).fillna(OTHER).astype("category") for c in ACTIVITIES if c in rows}
        )
    trips = _totals(rows)
    record = TripRecord(union([*kept_spans, *spans]), {year: dict(tally[year]) for year in sorted(tally)}, fraction)
    one_ended = trips["trips"][(trips[list(ENDS)] == UNPLACED).any(axis=1)].sum()
    note = f"{one_ended:,} trips have only one end in an area. They count there, and pass through nothing."
    replaced = [
        f"The {earlier.tally[str(y)].get(COUNTED, 0):,} stored trips of {y} were replaced."
        for y in stored
        if y not in kept and stored[y]
    ]
    return replace(
        city, trips=trips, trip_record=record, notes=[*city.notes, *([note] if one_ended else []), *replaced]
    )


def _covered(times: np.ndarray) -> tuple[Span, ...]:
    """A month's file has a few trips dated in the next, and those must not claim a day that its own file will fill."""
    days = times.astype("datetime64[D]").view(np.int64)
    per_day = pd.Series(np.bincount(days - days.min()))
    usual = per_day[per_day > 0].rolling(21, 1, center=True).median().reindex(per_day.index)
    return tuple(covered_spans(times[(per_day >= THIN_DAY * usual).to_numpy()[days - days.min()]], late_reports=False))


def _totals(rows: pd.DataFrame) -> pd.DataFrame:
    """All that is ever stored of trips. Sorting one number is several times as fast as grouping by six."""
    keys = rows[["year", *ENDS, "hour_of_week", *(column for column in ACTIVITIES if column in rows)]]
    codes = [(values.cat.codes if name in ACTIVITIES else values).to_numpy() for name, values in keys.items()]
    number = np.ravel_multi_index([code - code.min() for code in codes], [int(np.ptp(code)) + 1 for code in codes])
    order = np.argsort(number)
    firsts = np.flatnonzero(np.diff(number[order], prepend=-1))
    totals = np.add.reduceat(rows["trips"].to_numpy(np.int64)[order], firsts)
    return keys.take(order[firsts]).reset_index(drop=True).assign(trips=totals)


def read_transit(path: Path, placer: Placer) -> pd.DataFrame:
    """A line joins the areas on both banks of any water that it crosses."""
    frame = read_shapes(path)
    if not isinstance(frame, gpd.GeoDataFrame) or not (is_line := shapely.get_dimensions(frame.geometry) == 1).any():
        raise InputError(f"{path.name} has no lines.")
    lines = shapely.line_merge(in_degrees(frame[is_line], path, parse_crs(placer.sources.crs))[0].to_numpy())
    margin = np.array([-1, -1, 1, 1]) * 0.05
    lines = shapely.get_parts(shapely.clip_by_rect(lines, *(placer.locate.box + margin)))
    step = max(STEP_METERS / METERS_PER_DEGREE, shapely.length(lines).sum() / MOST_STEPS)
    points, line = shapely.get_coordinates(shapely.segmentize(lines, step), return_index=True)
    area = placer.locate(*points.T)
    area, line = area[area != UNPLACED], line[area != UNPLACED]
    crossing = (line[1:] == line[:-1]) & (area[1:] != area[:-1])
    if not crossing.any():
        raise InputError(f"No line in {path.name} runs from one of the areas to another.")
    pairs = np.sort(np.column_stack([area[:-1], area[1:]])[crossing], axis=1)
    return pd.DataFrame(np.unique(pairs, axis=0), columns=["a", "b"])
