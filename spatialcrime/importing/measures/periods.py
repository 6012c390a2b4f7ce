"""A table's column of years, quarters or months -> the period of each row."""

import numpy as np
import pandas as pd

from spatialcrime.city.coverage import STRAY_SHARE
from spatialcrime.importing.tables.dates import Stamps
from spatialcrime.importing.tables.sheet import Sheet

_NAMES = (r"(time|reporting)?period|yearmonth|yearquarter", r"(calendar|data)?year|yr|rok", r"month|quarter|date")
_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)(?:[.,]0+)?"
_QUARTER = r"Q(?:TR|UARTER)? ?(?P<quarter>[1-4])"
_SPELLINGS = (_YEAR, rf"{_YEAR}[-/ ]*{_QUARTER}", rf"{_QUARTER}[-/, ]*{_YEAR}")


def period_columns(sheet: Sheet, given: str | None) -> list[str]:
    """The column of periods, or the year's and then the month's or quarter's. Empty if there is none."""
    column = sheet.named(given) if given else sheet.first(*_NAMES)
    year, part = sheet.first(_NAMES[1]), sheet.first("month", "quarter|qtr")
    if year and part and column in (year, part) and not sheet[part].str.contains(r"\d{4}").any():
        return [year, part]
    return [column] if column else []


def read_periods(sheet: Sheet, columns: list[str]) -> pd.PeriodIndex:
    text = sheet[columns[0]].str.upper()
    if columns[1:]:
        part = sheet[columns[1]].str.upper().str.replace(r"\.0$", "", regex=True)
        part = "Q" + part.str.lstrip("Q") if columns[1].lower().startswith("q") else part
        text = text.str.replace(r"\.0$", "", regex=True) + "-" + part
    for spelling in _SPELLINGS:
        if (parts := text.str.extract(f"^{spelling}$"))["year"].notna().mean() > 0.5:
            if (unread := parts["year"].isna()).any():
                raise sheet.fault(columns[0], unread, "is not a period like the others in that column.")
            is_quarter = "quarter" in parts
            names = parts["year"] + ("Q" + parts["quarter"] if is_quarter else "")
            return pd.PeriodIndex(names, freq="Q" if is_quarter else "Y")
    years = text.str.extract(r"^\d\d(\d\d)[-/](\d\d)$").astype(float)
    if len(columns) == 1 and text.nunique() > 1 and (years[1] == years[0] + 1).all():
        raise sheet.fault(columns[0], np.ones(1, bool), "looks like a fiscal year. Write the year that it ends in.")
    # Excel saves a month as Jan-19.
    text = text.str.replace(r"^([A-Z]{3})-(\d\d)$", r"\1 20\2", regex=True)
    text = text.str.replace(r"^(\d{4})M?(\d\d)(\.0)?$", r"\1-\2", regex=True)
    return _from_dates(Sheet(sheet.name, text.to_frame(columns[0])), columns[0])


def _from_dates(sheet: Sheet, column: str) -> pd.PeriodIndex:
    """Only one order of day and month puts each date in a month of its own, or else the order makes no odds."""
    stamps = Stamps(sheet, column)
    readings = [pd.DatetimeIndex(stamps.local_times(day_first, "UTC").times).normalize() for day_first in (False, True)]
    days = min(readings, key=lambda days: (days.isna().sum(), -days.to_period("M").nunique()))
    if days.isna().any():
        raise sheet.fault(column, days.isna(), "is not a period. Write periods like 2024, 2024-Q1 or 2024-03.")
    if days.to_period("M").nunique() < days.nunique():
        raise sheet.fault(
            column, np.ones(1, bool), "starts a series finer than months. Give it as an incident file.", "incidents"
        )
    # A month that is written as one stays one. Full dates show their spacing, a few mistyped ones aside.
    rows = pd.Series(days.year * 12 + days.month).value_counts()
    has_days = sheet[column].str.count(r"\d+|[A-Z]{3,}").ge(3).all() or sheet[column].str.fullmatch(r"[\d.]{5,}").all()
    steps = np.diff(np.sort(rows.index[rows >= STRAY_SHARE * rows.max()])) if has_days else np.empty(0)
    unit = next((unit for unit, months in (("Y", 12), ("Q", 3)) if len(steps) and not (steps % months).any()), "M")
    return days.to_period(unit)
