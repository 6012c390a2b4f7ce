"""Dates and times as records systems write them -> local clock time."""

import calendar
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialcrime.cities.sheet import Sheet
from spatialcrime.errors import AmbiguityError, InputError

MONTH_FIRST, DAY_FIRST = "month-first", "day-first"
DATE_ORDERS = {MONTH_FIRST: "Month first: 01/02 is January 2", DAY_FIRST: "Day first: 01/02 is February 1"}
_CLOCK = r"(?P<hour>\d{1,2})[:.]?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[AP])\.?M\.?)?"
_ZONE = r"\s*(?:(?P<utc>Z|UTC|GMT)?\s*(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)"
_STAMP = (
    r"^(?:[A-Z]+DAY,? |(?:MON|TUE|WED|THU|FRI|SAT|SUN),? )?"
    r"(?P<a>\d{1,4}|[A-Z]{3,9})[-/., ]+(?P<b>\d{1,4}|[A-Z]{3,9})(?:ST|ND|RD|TH)?(?:[-/., ]+(?P<c>\d{1,4}))?"
    rf"(?:(?:T|[,: ]+){_CLOCK}{_ZONE})?$"
)
# As in "Tue Apr 03 18:00:09 +0000 2012", which Foursquare and Java write.
_YEAR_LAST = r"^([A-Z]{3} [A-Z]{3} \d\d) (\d\d:\d\d:\d\d \S+) (\d{4})$"
# 20240315, with any time after it. Twelve such digits would otherwise pass for milliseconds since 1970.
_COMPACT = r"^((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T ]|(\d{4}|\d{6})?(?:\.0)?$)"
_MONTHS = pa.array([name.upper() for name in calendar.month_abbr[1:]])
DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
_NO_TIME = np.datetime64("NaT", "s")


class DateOrder(NamedTuple):
    """What one column shows. Each text is about the first such date, and empty if there is none."""

    day_first: str
    month_first: bool
    doubt: str


class Stamps:
    """One column of dates, taken apart. Whether day or month comes first is settled later, across files."""

    def __init__(self, sheet: Sheet, column: str) -> None:
        self.sheet, self.column = sheet, column
        days, clocks = _halves(sheet[column])
        self._codes, self._text, self._parts = _take_apart(days)
        self._clock_codes, _, self._clock = (
            (self._codes, None, self._parts) if clocks is None else _take_apart(clocks, "2000-01-01")
        )
        self._a, self._b, self._c = (_number(self._parts, name) for name in "abc")
        self._named_a, self._named_b = (_month_by_name(self._parts, name) for name in "ab")
        self._either_order = (self._a <= 31) & (self._b <= 31) & np.isfinite(self._c)

    def order(self) -> DateOrder:
        def first(rows: np.ndarray, problem: str) -> str:
            rows = (self._either_order & rows)[self._codes]
            return str(self.sheet.fault(self.column, rows, problem)) if rows.any() else ""

        advice = "Give --date-order month-first or --date-order day-first."
        return DateOrder(
            first(self._a > 12, "has the day first, and other dates have the month first. Save them all one way."),
            bool(first(self._b > 12, "")),
            first(self._a != self._b, f"could be month or day first. {advice}"),
        )

    def local_times(self, day_first: bool, timezone: str) -> tuple[np.ndarray, bool]:
        """NaT where a cell is no date, and whether any were converted from another time zone."""
        a, b, c = self._a, self._b, self._c
        year_first, month_only = a > 31, np.isnan(c)
        day_leads = np.isfinite(self._named_b) | (day_first & np.isnan(self._named_a))
        a, b = np.fmax(a, self._named_a), np.fmax(b, self._named_b)
        year = np.where(year_first, a, np.where(month_only, np.where(b > 999, b, np.nan), c))
        year = np.where(year < 100, year + np.where(year > 68, 1900, 2000), year)
        month = np.where(year_first | (day_leads & ~month_only), b, a)
        day = np.where(month_only, 1, np.where(year_first, c, np.where(day_leads, a, b)))
        times = from_parts(year, month, day)
        plain = _to_float(pc.if_else(pc.match_substring_regex(self._text, r"^\d{5,13}(\.\d+)?$"), self._text, ""))
        is_serial, is_epoch = (plain > 20_000) & (plain < 80_000), plain > 1e8
        times[is_serial] = _EXCEL_EPOCH + np.rint(plain[is_serial] * 86_400).astype("timedelta64[s]")
        times[is_epoch] = (plain[is_epoch] / (1000 if (plain > 1e11).any() else 1)).astype("datetime64[s]")

        sign = _text_of(self._clock, "sign")
        hours, minutes = (np.nan_to_num(_number(self._clock, name)) for name in ("zone_hour", "zone_minute"))
        clock = _seconds(self._clock) - ((hours * 60 + minutes) * np.where(sign == "-", -60, 60)).astype(
            "timedelta64[s]"
        )
        if self._clock is not self._parts:
            clock[self._clock.is_null().to_numpy(zero_copy_only=False)] = np.timedelta64("NaT")
        times = times[self._codes] + clock[self._clock_codes]
        zoned = (
            np.asarray((sign != "") | (_text_of(self._clock, "utc") != ""))[self._clock_codes] | is_epoch[self._codes]
        )
        zoned &= ~np.isnat(times)

        # A column of nothing but midnights UTC holds dates, which would slip back a day if converted.
        converted = bool((times[zoned] != times[zoned].astype("datetime64[D]")).any())
        if converted:
            times[zoned] = pd.DatetimeIndex(times[zoned], tz="UTC").tz_convert(timezone).tz_localize(None).to_numpy()
        return times, converted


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
    return codes, text, pc.extract_regex(text, _STAMP)


def settle_order(columns: Iterable[DateOrder], usual: str | None = None) -> str | None:
    """By the dates that can be read only one way, else the `usual` order. None if it makes no difference."""
    columns = list(columns)
    conflict = next((column.day_first for column in columns if column.day_first), "")
    month_first = any(column.month_first for column in columns)
    if conflict and month_first:
        raise InputError(conflict)
    if conflict or month_first:
        return DAY_FIRST if conflict else MONTH_FIRST
    if not usual and (doubt := next((column.doubt for column in columns if column.doubt), "")):
        raise AmbiguityError(doubt, "date_order", DATE_ORDERS)
    return usual


def from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    valid = (year >= 1800) & (year < 2200) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    return np.where(valid & (days < months + MONTH), days.astype("datetime64[s]"), _NO_TIME)


def times_of_day(text: pd.Series) -> np.ndarray:
    """From a column of "17:30", "5:30 PM", 1730 or 17; midnight where a cell is none of them."""
    text = text.str.upper().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if text.str.fullmatch(r"|[01]?\d|2[0-3]").all():
        text = text + ":00"
    return _seconds(pc.extract_regex(pa.array(text.str.zfill(4), pa.string()), f"(?:^| ){_CLOCK}$"))


def _seconds(parts: pa.Array) -> np.ndarray:
    hour, minute, second = (np.nan_to_num(_number(parts, name)) for name in ("hour", "minute", "second"))
    half = _text_of(parts, "half")
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "P"))
    return np.minimum(hour * 3600 + minute * 60 + second, 86_399).astype("timedelta64[s]")


def _text_of(parts: pa.Array, name: str) -> pd.api.extensions.ExtensionArray:
    return pd.array(pc.struct_field(parts, name).fill_null(""), dtype="str")


def _number(parts: pa.Array, name: str) -> np.ndarray:
    text = pc.struct_field(parts, name)
    return _to_float(pc.if_else(pc.ascii_is_decimal(text), text, ""))


def _to_float(text: pa.Array) -> np.ndarray:
    return pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _month_by_name(parts: pa.Array, name: str) -> np.ndarray:
    opening = pc.utf8_slice_codeunits(pc.struct_field(parts, name), 0, 3)
    return pc.index_in(opening, _MONTHS).cast(pa.float64()).to_numpy(zero_copy_only=False) + 1
