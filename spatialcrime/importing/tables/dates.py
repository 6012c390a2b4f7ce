"""Dates and times as records systems write them -> local clock time."""

import calendar
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialcrime.city.city import BY_DAY, BY_MONTH, BY_TIME
from spatialcrime.city.records import MONTH, NO_TIME
from spatialcrime.errors import AmbiguityError, InputError
from spatialcrime.importing.sources import DAY_FIRST, MONTH_FIRST
from spatialcrime.importing.tables.clock import (
    CLOCK,
    DAY_SECONDS,
    FIRST_SERIAL,
    LAST_SERIAL,
    in_digits,
    number_in,
    seconds_of,
    text_in,
)
from spatialcrime.importing.tables.sheet import Sheet

DATE_ORDERS = {MONTH_FIRST: "Month first: 01/02 is January 2", DAY_FIRST: "Day first: 01/02 is February 1"}
_ZONE = r"\s*(?:(?P<utc>Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)"
_STAMP = (
    r"^(?:[A-Z]+DAY,? |(?:MON|TUE|WED|THU|FRI|SAT|SUN),? )?"
    r"(?P<a>\d{1,4}|[A-Z]{3,9})[-/., ]+(?P<b>\d{1,4}|[A-Z]{3,9})(?:ST|ND|RD|TH)?(?:[-/., ]+(?P<c>\d{1,4}))?"
    rf"(?:(?:T|[,: ]+){CLOCK}{_ZONE})?$"
)
# As in "Tue Apr 03 18:00:09 +0000 2012", which Foursquare and Java write.
_YEAR_LAST = r"^([A-Z]{3} [A-Z]{3} \d\d) (\d\d:\d\d:\d\d \S+) (\d{4})$"
# 20240315, with any time after it. Twelve such digits would otherwise pass for milliseconds since 1970.
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T ]|(\d{4}|\d{6})?(?:\.0)?$)"
_MONTHS = pa.array([name.upper() for name in calendar.month_abbr[1:]])
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")


class DateOrder(NamedTuple):
    """What one column shows. Each text is about the first such date, and empty if there is none."""

    day_first: str
    month_first: bool
    doubt: str


class Moments(NamedTuple):
    times: np.ndarray
    """NaT where a cell is no date."""
    precision: np.ndarray
    converted: bool = False
    """Whether any were in another time zone."""
    reported: np.ndarray | None = None
    """Where a file has the date reported beside the date occurred."""


class Stamps:
    """One column of dates, taken apart. Whether day or month comes first is settled later, across files."""

    def __init__(self, sheet: Sheet, column: str) -> None:
        self.sheet, self.column = sheet, column
        days, clocks = _halves(sheet[column])
        self._codes, self._text, self._parts = _take_apart(days)
        self._clock_codes, _, self._clock = (
            (self._codes, None, self._parts) if clocks is None else _take_apart(clocks, "2000-01-01")
        )
        self._a, self._b, self._c = (number_in(self._parts, name) for name in "abc")
        self._named_a, self._named_b = (_month_by_name(self._parts, name) for name in "ab")
        self._either_order = (self._a <= 31) & (self._b <= 31) & np.isfinite(self._c)

    def order(self) -> DateOrder:
        def first(rows: np.ndarray, problem: str) -> str:
            rows = (self._either_order & rows)[self._codes]
            return str(self.sheet.fault(self.column, rows, problem)) if rows.any() else ""

        return DateOrder(
            first(self._a > 12, "has the day first, and other dates have the month first. Save them all one way."),
            bool(first(self._b > 12, "")),
            first(self._a != self._b, "could be month or day first."),
        )

    def local_times(self, day_first: bool, timezone: str) -> Moments:
        a, b, c = self._a, self._b, self._c
        year_first, month_only = a > 31, np.isnan(c)
        day_leads = np.isfinite(self._named_b) | (day_first & np.isnan(self._named_a))
        a, b = np.fmax(a, self._named_a), np.fmax(b, self._named_b)
        year = np.where(year_first, a, np.where(month_only, np.where(b > 999, b, np.nan), c))
        year = np.where(year < 100, year + np.where(year > 68, 1900, 2000), year)
        month = np.where(year_first | (day_leads & ~month_only), b, a)
        day = np.where(month_only, 1, np.where(year_first, c, np.where(day_leads, a, b)))
        times = from_parts(year, month, day)
        is_number = pc.match_substring_regex(self._text, r"^\d{5,13}([.,]\d+)?$")
        digits = pc.replace_substring(pc.if_else(is_number, self._text, None), ",", ".")
        plain = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        is_serial, is_epoch = (plain > FIRST_SERIAL) & (plain < LAST_SERIAL), plain > 1e8
        times[is_serial] = _EXCEL_EPOCH + np.rint(plain[is_serial] * DAY_SECONDS).astype("timedelta64[s]")
        times[is_epoch] = (plain[is_epoch] / (1000 if (plain > 1e11).any() else 1)).astype("datetime64[s]")
        # Excel and Access write their day zero where there is no date.
        times[times == _EXCEL_EPOCH] = NO_TIME
        has_time = is_epoch | (is_serial & (plain % 1 > 0))
        precision = np.select([has_time, month_only & ~is_serial], [BY_TIME, BY_MONTH], BY_DAY)[self._codes]

        sign, clock = text_in(self._clock, "sign"), seconds_of(self._clock)
        hours, minutes = (np.nan_to_num(number_in(self._clock, name)) for name in ("zone_hour", "zone_minute"))
        clock = clock - (hours * 60 + minutes) * np.where(sign == "-", -60, 60)
        has_zone = np.asarray((sign != "") | (text_in(self._clock, "utc") != "")) & np.isfinite(clock)
        precision[np.isfinite(clock)[self._clock_codes] & (precision == BY_DAY)] = BY_TIME
        times = times[self._codes] + np.nan_to_num(clock).astype("timedelta64[s]")[self._clock_codes]
        zoned = (has_zone[self._clock_codes] | is_epoch[self._codes]) & ~np.isnat(times)

        # A column of nothing but midnights UTC holds dates, which would slip back a day if converted.
        converted = bool((times[zoned] != times[zoned].astype("datetime64[D]")).any())
        if converted:
            times[zoned] = pd.DatetimeIndex(times[zoned], tz="UTC").tz_convert(timezone).tz_localize(None).to_numpy()
        return Moments(times, precision, converted)


def _halves(text: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """Days and clock times, where every cell has them in the same places. Each half then has few distinct values."""
    first = re.fullmatch(r"(\d[\d/.-]{8}\d)[ T]\d\d:\d\d.*", text.iloc[0]) if len(text) else None
    if (
        first is None
        or not text.str.slice(10, 11).isin([" ", "T", ""]).all()
        or not text.str.len().isin([0, len(first[0])]).all()
    ):
        return text, None
    return text.str.slice(0, 10), text.str.slice(10)


def _take_apart(cells: pd.Series, prefix: str = "") -> tuple[np.ndarray, pa.Array, pa.Array]:
    """Each cell's place among the distinct ones, and their text and parts."""
    codes, distinct = pd.factorize(cells)
    text = pc.utf8_upper(pa.array(prefix + distinct, pa.string()))
    text = pc.replace_substring_regex(text, _COMPACT, r"\1-\2-\3 \4")
    text = pc.replace_substring_regex(text, _YEAR_LAST, r"\1 \3 \2")
    text = pc.utf8_rtrim_whitespace(text)
    parts = pc.extract_regex(text, _STAMP)
    # Few files have times in words, and looking for them is slow.
    if pc.any(pc.match_substring_regex(text.filter(parts.is_null()), r"[A-Z]\.?$")).as_py():
        parts = pc.extract_regex(in_digits(text), _STAMP)
    return codes, text, parts


def resolve_order(columns: Iterable[DateOrder], usual: str | None = None) -> str | None:
    """The order of day and month, by the dates that can be read only one way, else the `usual` order.

    None if it makes no difference.
    """
    columns = list(columns)
    conflict = next((column.day_first for column in columns if column.day_first), "")
    month_first = any(column.month_first for column in columns)
    if conflict and month_first:
        raise InputError(conflict)
    if conflict or month_first:
        return DAY_FIRST if conflict else MONTH_FIRST
    if not usual and (doubt := next((column.doubt for column in columns if column.doubt), "")):
        raise AmbiguityError(doubt, "date_order", choices=DATE_ORDERS)
    return usual


def from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    valid = (year >= 1800) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    return np.where(valid & (days < months + MONTH), days.astype("datetime64[s]"), NO_TIME)


def _month_by_name(parts: pa.Array, name: str) -> np.ndarray:
    opening = pc.utf8_slice_codeunits(pc.struct_field(parts, name), 0, 3)
    return pc.index_in(opening, _MONTHS).cast(pa.float64()).to_numpy(zero_copy_only=False) + 1
