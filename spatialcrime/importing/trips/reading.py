"""Files of trips or check-ins -> a row per trip, with its time and areas. No id of a person or vehicle goes further."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from spatialcrime.city.city import BY_TIME, COUNTED, UNPLACED
from spatialcrime.city.records import (
    NO_DATE,
    NO_LOCATION,
    NO_TIME,
    OUTSIDE,
    REPEATED,
    constant,
    has_clock_times,
    hour_of_week,
)
from spatialcrime.errors import InputError
from spatialcrime.importing.geography.placing import Placer, check_placed
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.dates import resolve_order
from spatialcrime.importing.tables.ids import id_keys
from spatialcrime.importing.tables.numbers import BLANKS, read_weights
from spatialcrime.importing.tables.piecewise import categories, read_pieces, stack
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.importing.tables.timing import Times, read_times
from spatialcrime.importing.trips.columns import UTC, TripColumns, recognize
from spatialcrime.importing.trips.stations import KEYS, NOWHERE, Stations
from spatialcrime.text import listed, squash

ENDS = ("origin", "destination")
ACTIVITIES = tuple(f"{end}_activity" for end in ENDS)
STRAY, STORED = "outside the dates that the files cover", "on dates already stored"
UNPAIRED = "not followed by a check-in elsewhere within three hours"
OUTCOMES = pd.CategoricalDtype([COUNTED, NO_DATE, REPEATED, UNPAIRED, NO_LOCATION, OUTSIDE, STRAY, STORED])
LONGEST_TRIP = np.timedelta64(3, "h")
NIGHT, FEWEST_TO_JUDGE = range(2, 6), 200

MOST_KEPT, OTHER = 8, "Other"
# The first match wins, so that a coffee shop is not shopping.
_KINDS = {
    "Restaurants and bars": r"restaurant|\bbars?\b|\bpubs?\b|caf[eé]|coffee|food|diner|dining|pizza|burger|bakery"
    r"|brewery|night ?(club|life)|lounge|joint|sandwich|\bdeli\b|meal|\beat|steak|ice cream|tea room",
    "Travel": r"station|airport|\bbus\b|train|subway|metro|rail|ferry|travel|transport|hotel|taxi|parking|road|bridge",
    "Work and study": r"work|office|school|college|universit|student|campus|library|factory|business|commut|government",
    "Shopping": r"shop|store|mall|market|retail|grocer|boutique|pharmacy|errand",
    "Leisure": r"park|gym|fitness|theat|cinema|movie|museum|\barts?\b|music|stadium|sport|beach|outdoor|recreation"
    r"|entertain|leisure|plaza|garden|social|zoo|playground",
}


@dataclass(frozen=True)
class _Extract:
    rows: pd.DataFrame
    times: Times
    found: TripColumns
    name: str
    columns: list[str]
    in_utc: bool
    """Whether its times are named UTC or are seconds since 1970. They are not converted yet."""


def read_trips(sources: Sources, placer: Placer, timezone: str) -> tuple[pd.DataFrame, list[str]]:
    """time, origin, destination, their activities, trips and outcome; and notes on how the files were read."""
    extract = partial(_extract, sources, placer, Stations(sources.stations, placer), timezone)
    files = read_pieces(sources.trips, partial(recognize, sources=sources), extract)
    order = sources.date_order or resolve_order(o for parts in files for part in parts for o in part.times.orders)
    if len({bool(parts[0].found.person) for parts in files}) > 1:
        raise InputError("Some of these files hold trips and some hold check-ins. Give one kind.")
    frames, notes = [], []
    for file, parts in enumerate(files):
        first, moments = parts[0], [part.times.settled(order) for part in parts]
        times = np.concatenate([piece.times for piece in moments])
        notes.append(f"{first.name}: {_described(first.found)}")
        if first.in_utc:
            times, remark = _on_the_clock(times, timezone)
            notes[-1] += remark
        dated, has_time = times[~np.isnat(times)], np.concatenate([piece.precision for piece in moments]) == BY_TIME
        if not has_time.any() or (len(dated) >= FEWEST_TO_JUDGE and not has_clock_times(dated)):
            raise InputError(f"{first.name} has dates without times of day, and flows are counted by the hour.")
        times = np.where(has_time, times, NO_TIME)
        system = hash(frozenset(map(squash, first.columns)))
        rows = stack([part.rows for part in parts]).assign(time=times, file=np.int16(file), system=system)
        check_placed(first.name, first.columns, True, rows["origin"].clip(UNPLACED), rows["origin"] != NOWHERE)
        # A line with neither a date nor a place is a remark.
        remarks = np.isnat(times) & (rows["origin"] == NOWHERE)
        frames.append(rows[~remarks] if remarks.any() else rows)
    rows = stack(frames)
    left_out = {NO_DATE: rows["time"].isna()}
    if files[0][0].found.person:
        rows, left_out[UNPAIRED] = _paired(rows)
    elif len(files) > 1:
        left_out[REPEATED] = _repeats(rows)
    nearest = np.maximum(*(rows[end] for end in ENDS))
    left_out |= {NO_LOCATION: nearest == NOWHERE, OUTSIDE: nearest == UNPLACED}
    codes = np.select(list(left_out.values()), [OUTCOMES.categories.get_loc(reason) for reason in left_out])
    trips = rows[["time", "trips"]].assign(
        outcome=pd.Categorical.from_codes(codes, dtype=OUTCOMES),
        **{end: rows[end].clip(UNPLACED) for end in ENDS},
        **{column: as_activities(rows[column]) for column in ACTIVITIES if any(p[0].found.activities for p in files)},
    )
    return trips, notes


def _extract(
    sources: Sources, placer: Placer, stations: Stations, timezone: str, sheet: Sheet, found: TripColumns
) -> _Extract:
    size, stamps = len(sheet.cells), sheet[found.dates[0]]
    in_seconds = bool(stamps.head(200).str.fullmatch(r"\d{10}(\d{3})?(\.\d+)?").any())
    in_utc = in_seconds or bool(re.search(UTC, squash(found.dates[0])))
    rows: dict[str, object] = {"trips": read_weights(sheet, found.count)}
    for name, activity, end in zip(ENDS, ACTIVITIES, found.ends, strict=False):
        rows[name], spots = _locate(end.of(sheet), list(end.columns.values()), placer, stations)
        column = found.activities[found.ends.index(end)] if found.activities else None
        rows[activity] = categories(sheet[column]) if column else constant("", size)
    if found.person:
        person = sheet[found.person]
        rows["person"] = np.where(person.str.fullmatch(BLANKS), 0, _hashes(id_keys(person)))
        rows["spot"] = _hashes(pd.DataFrame(spots))
    times = read_times(sheet, found, sources.date_order, "UTC" if in_utc else timezone)
    return _Extract(pd.DataFrame(rows), times, found, sheet.name, sheet.columns, in_utc)


def _locate(end: Sheet, columns: list[str], placer: Placer, stations: Stations) -> tuple[np.ndarray, dict[str, object]]:
    """Each row's area, and what tells one spot from another. Its own coordinates come before its station's."""
    by_station = stations.areas(end)
    placed = placer.place(end, by_station is not None or placer.sources.place == "coordinates")
    if by_station is None and not placed.notes:
        raise InputError(
            f"{end.name} does not say where its rows are: {listed(columns)} hold no coordinates, area ids or known "
            "stations. If they are stations, give the table of stations.",
            "stations",
        )
    area = np.where(placed.has_location, placed.area, NOWHERE if by_station is None else by_station).astype("int32")
    if venue := end.first(KEYS[0]):
        return area, {"venue": end[venue].array}
    # With area ids alone, two check-ins in one area are taken to be at different spots.
    return area, {"x": np.where(np.isnan(placed.longitude), end.cells.index, placed.longitude), "y": placed.latitude}


def _hashes(values: pd.Series | pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(values, index=False).to_numpy()


def _paired(rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each check-in with the same person's next one as its destination, and whether that fails to make a trip."""
    person, time, spot = (rows[column].to_numpy() for column in ("person", "time", "spot"))
    order = np.lexsort((spot, rows["origin"], time, person))
    following = np.empty_like(order)
    following[order] = np.append(order[1:], order[-1])
    paired = (person != 0) & (person[following] == person) & (spot[following] != spot)
    paired &= (time[following] - time <= LONGEST_TRIP) & (time[following] > time)
    arrivals = {after: rows[before].array[following] for before, after in (ENDS, ACTIVITIES)}
    return rows.assign(**arrivals), ~paired


def _repeats(rows: pd.DataFrame) -> np.ndarray:
    """Exports of one system can overlap. Two trips alike within a file, or in files laid out differently, are two."""
    spans = rows.groupby("file")["time"].agg(["min", "max"])
    shared = np.zeros(len(rows), bool)
    for file, (first, last) in spans.iterrows():
        if ((spans["min"] <= last) & (spans["max"] >= first)).sum() > 1:
            shared |= (rows["file"] != file) & rows["time"].between(first, last)
    alike = rows.loc[shared, ["system", "time", *ENDS, *ACTIVITIES, "trips"]]
    keys = pd.DataFrame({"key": _hashes(alike), "file": rows["file"][shared]})
    keys["copy"] = keys.groupby(["key", "file"]).cumcount()
    return keys.duplicated(["key", "copy"]).reindex(rows.index, fill_value=False).to_numpy()


def _on_the_clock(times: np.ndarray, timezone: str) -> tuple[np.ndarray, str]:
    """Some publishers write local time as UTC. The reading that makes the night quiet is the right one."""
    local = pd.DatetimeIndex(times, tz="UTC").tz_convert(timezone).tz_localize(None).to_numpy()
    as_given, converted = (np.isin(hour_of_week(t[~np.isnat(t)]) % 24, NIGHT).sum() for t in (times, local))
    if len(times) >= FEWEST_TO_JUDGE and as_given < 0.6 * converted:
        return times, " The times are read as local: converted from UTC, the night would not be the quiet part."
    return local, f" The times were converted from UTC to {timezone}."


def _described(found: TripColumns) -> str:
    kind = f"Check-ins are paired by {found.person}, which is not stored." if found.person else ""
    activities = f"Activities are from {listed(dict.fromkeys(found.activities))}." if found.activities else ""
    count = f"{found.count} is summed." if found.count else ""
    return " ".join(filter(None, [f"Times are from {found.dates[0]}.", kind, activities, count]))


def as_activities(labels: pd.Series) -> pd.Categorical:
    """A few labels are kept as they are. More are sorted into five kinds, so no free text is ever stored."""
    names = [" ".join(label.split()).rstrip(".").capitalize() or OTHER for label in labels.cat.categories]
    if len(set(names) - {OTHER}) > MOST_KEPT:
        names = [
            next((kind for kind, words in _KINDS.items() if re.search(words, name.lower())), OTHER) for name in names
        ]
    return pd.Categorical(names).take(labels.cat.codes.to_numpy())
