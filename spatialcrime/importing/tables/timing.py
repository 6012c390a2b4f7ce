"""When each row happened, from whichever columns say so."""

from contextlib import suppress
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import geopandas as gpd
import numpy as np
from tzfpy import get_tz

from spatialcrime.city.city import BY_DAY, BY_MONTH, BY_TIME
from spatialcrime.city.records import NO_TIME
from spatialcrime.errors import InputError
from spatialcrime.importing.sources import DAY_FIRST
from spatialcrime.importing.tables.clock import DAY_SECONDS, times_of_day
from spatialcrime.importing.tables.dates import DateOrder, Moments, Stamps, from_parts, resolve_order
from spatialcrime.importing.tables.numbers import BLANKS, read_numbers
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.text import squash

# With under this share of a file's dates written as months, those are mistyped days.
STRAY_MONTHS = 0.02


@dataclass(frozen=True)
class DateColumns:
    dates: list[str]
    """The date to use, then the one that fills its blanks. Empty when it comes in parts or not at all."""
    date_parts: list[str]
    time_of_day: str | None
    minute: str | None


@dataclass(frozen=True)
class Times:
    """One piece's. Whether day or month comes first may be settled only by other pieces."""

    likely: Moments
    if_day_first: Moments | None
    orders: list[DateOrder]
    notes: list[str]

    def settled(self, order: str | None) -> Moments:
        return self.if_day_first if order == DAY_FIRST and self.if_day_first is not None else self.likely


def read_times(sheet: Sheet, found: DateColumns, date_order: str | None, timezone: str) -> Times:
    stamps = [Stamps(sheet, column) for column in found.dates]
    orders = [column.order() for column in stamps]
    day_first = (date_order or resolve_order(orders, "unsettled")) == DAY_FIRST
    moments, notes = _moments(sheet, found, stamps, day_first, timezone)
    in_doubt = not date_order and any(o.doubt for o in orders) and not any(o.day_first or o.month_first for o in orders)
    return Times(moments, _moments(sheet, found, stamps, True, timezone)[0] if in_doubt else None, orders, notes)


def read_ends(sheet: Sheet, found: DateColumns | None, starts: Times, order: str | None, timezone: str) -> Times | None:
    """When each row ended. An end only refines an incident's hour, so one that cannot be read is done without."""
    if found is None:
        return None
    if not found.dates:
        seconds = times_of_day(sheet[str(found.time_of_day)])
        sides = (starts.likely, starts.settled(DAY_FIRST))
        return Times(_next_at(sides[0].times, seconds), _next_at(sides[1].times, seconds), [], [])
    with suppress(InputError):
        return read_times(sheet, found, order, timezone)
    return None


def durations(starts: Moments, ends: Moments) -> np.ndarray:
    """In minutes. Zero where either time is unknown, or the end comes first."""
    minutes = (ends.times - starts.times) / np.timedelta64(1, "m")
    is_known = (starts.precision == BY_TIME) & (ends.precision == BY_TIME) & (minutes > 0)
    return np.where(is_known, minutes, 0).astype("int32")


def _next_at(times: np.ndarray, seconds: np.ndarray) -> Moments:
    """The first moment from each time on at which the clock shows these seconds."""
    waits = (np.nan_to_num(seconds).astype(np.int64) - times.view(np.int64) % DAY_SECONDS) % DAY_SECONDS
    return Moments(times + waits.astype("timedelta64[s]"), np.where(np.isnan(seconds), BY_DAY, BY_TIME))


def timezone_of(given: str | None, areas: gpd.GeoDataFrame) -> str:
    point = areas.geometry.iloc[len(areas) // 2].representative_point()
    try:
        return ZoneInfo(given or get_tz(point.x, point.y)).key
    except (KeyError, ValueError, OSError) as error:
        raise InputError(f'"{given}" is not a known time zone. Write it like America/Chicago.', "timezone") from error


def _moments(
    sheet: Sheet, found: DateColumns, stamps: list[Stamps], day_first: bool, timezone: str
) -> tuple[Moments, list[str]]:
    size = len(sheet.cells)
    if stamps:
        times, precision, converted, _ = stamps[0].local_times(day_first, timezone)
    elif found.date_parts:
        year, month, *day = (read_numbers(sheet, column)[0] for column in found.date_parts)
        times, converted = from_parts(year, month, day[0] if day else np.ones(size)), False
        precision = np.full(size, BY_DAY if day else BY_MONTH)
    else:
        return Moments(np.full(size, NO_TIME), np.full(size, BY_DAY)), ["There is no date column."]

    column = (found.dates or found.date_parts[1:])[0]
    written = (sheet[column] != "").to_numpy()
    if np.isnat(times[written]).sum() >= max(written.sum() / 2, 1) or np.isnat(times).all():
        raise sheet.fault(column, np.isnat(times) & written, "is not a date. Write dates like 2024-03-31.")
    if stamps and "month" in squash(column) and not (times > times.astype("datetime64[M]")).any():
        precision[:] = BY_MONTH
    is_month = (precision == BY_MONTH) & ~np.isnat(times)
    if is_month.sum() < STRAY_MONTHS * written.sum():
        times[is_month] = NO_TIME

    notes: list[str] = []
    if found.time_of_day and not (times > times.astype("datetime64[D]")).any():
        seconds, notes = _seconds(sheet, found.time_of_day, found.minute)
        times = times + np.where(is_month, 0, np.nan_to_num(seconds)).astype("timedelta64[s]")
        precision = np.select([is_month, np.isnan(seconds)], [BY_MONTH, BY_DAY], BY_TIME)

    note = f"Dates are from {' and '.join(found.date_parts) or column}"
    other = stamps[1].local_times(day_first, timezone) if len(stamps) > 1 else None
    if other and (blank := np.isnat(times)).any():
        times, precision = np.where(blank, other.times, times), np.where(blank, other.precision, precision)
        note += f", or {stamps[1].column} where that is blank"
    note += f", converted to {timezone} time." if converted else "."
    return Moments(times, precision, converted, other.times if other else None), [note, *notes]


def _seconds(sheet: Sheet, column: str, minute_column: str | None) -> tuple[np.ndarray, list[str]]:
    """The seconds since midnight, and a note on any times that cannot be read."""
    seconds = times_of_day(sheet[column])
    if minute_column and not (seconds % 3600 > 0).any():
        minutes = read_numbers(sheet, minute_column)[0]
        seconds = seconds + 60 * np.where((minutes >= 0) & (minutes < 60), minutes, 0)
    unread = sheet[column][np.isnan(seconds)]
    unread = unread[~unread.str.fullmatch(BLANKS)]
    if unread.empty:
        return seconds, []
    return seconds, [
        f"Some times in {column} cannot be read, first on line {unread.index[0]}. Those rows have only their date."
    ]
