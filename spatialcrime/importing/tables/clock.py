"""Times of day as people and spreadsheets write them -> seconds since midnight. One that is in doubt is NaN."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

CLOCK = r"(?P<hour>\d{1,2})[:.H]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[AP])\.?M\.?)?"
DAY_SECONDS = 86_400
# Excel's numbers for the days from 1954 to 2119.
FIRST_SERIAL, LAST_SERIAL = 20_000, 80_000
# It takes this many different values to show how a column is written.
FEWEST_TO_JUDGE = 10
_WORDS = {
    r"(12(:00)? ?)?(NOON|MIDDAY)$": "12:00",
    r"(12(:00)? ?)?MIDNIGHT$": "00:00",
    r"(^| )(\d{1,2}) ?([AP])\.?M\.?$": r"\1\2:00 \3M",
    r"(^| )(\d{1,2}) ?H$": r"\1\2:00",
    r"(\d) ?(HRS?\.?|HOURS|UHR|H)$": r"\1",
}
# Excel and Access put a day of their own, such as 1899-12-30, before a time.
_DATE_IN_FRONT = r"^\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}[ T]+"
_DECIMAL = r"\d*\.\d+(E-\d+)?|\dE-\d+"


def times_of_day(column: pd.Series) -> np.ndarray:
    """Seconds since midnight, from a column of "17:30", "5:30 PM", "noon", 1730, 17, 17.30 or Excel's 0.75."""
    codes, distinct = pd.factorize(column)
    text = pd.Series(in_digits(pc.utf8_upper(pa.array(distinct, pa.string()))), dtype=str)
    text = text.str.replace(_DATE_IN_FRONT, "", regex=True).str.replace(r"^(\d*),(\d)", r"\1.\2", regex=True)
    text = text.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    seconds = _on_the_clock(text)
    if (is_whole := text.str.fullmatch(r"\d+").to_numpy()).any():
        seconds[is_whole] = _whole_numbers(text[is_whole])
    if (is_decimal := text.str.fullmatch(_DECIMAL).to_numpy()).any():
        seconds[is_decimal] = _decimals(text[is_decimal])
        # Among fractions of a day, a 1 is a whole day and not one o'clock.
        if text[is_decimal].astype(float).lt(1).mean() > 0.5:
            seconds[text == "1"] = np.nan
    return seconds[codes]


def in_digits(text: pa.Array) -> pa.Array:
    """Upper-case text, with an ending such as NOON or 5 PM written out as hours and minutes."""
    for pattern, digits in _WORDS.items():
        text = pc.replace_substring_regex(text, pattern, digits)
    return text


def seconds_of(parts: pa.Array) -> np.ndarray:
    """The seconds that the groups of CLOCK give. The day ends at 24:00, which stays on its own date."""
    hour, minute, second = number_in(parts, "hour"), number_in(parts, "minute"), number_in(parts, "second")
    half, second = text_in(parts, "half"), np.nan_to_num(second)
    is_real = (minute < 60) & (second <= 60) & (hour <= np.select([half == "A", half == "P"], [12, 23], 24))
    seconds = np.where(half == "", hour, hour % 12 + 12 * (half == "P")) * 3600 + minute * 60 + second
    return np.where(is_real & (seconds <= DAY_SECONDS), np.minimum(seconds, DAY_SECONDS - 1), np.nan)


def text_in(parts: pa.Array, group: str) -> pd.api.extensions.ExtensionArray:
    return pd.array(pc.struct_field(parts, group).fill_null(""), dtype="str")


def number_in(parts: pa.Array, group: str) -> np.ndarray:
    text = pc.struct_field(parts, group)
    return pc.if_else(pc.ascii_is_decimal(text), text, None).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _on_the_clock(text: pd.Series) -> np.ndarray:
    return seconds_of(pc.extract_regex(pa.array(text, pa.string()), f"^{CLOCK}$"))


def _whole_numbers(text: pd.Series) -> np.ndarray:
    """The column shows whether 15 is three in the afternoon, or 0015 or 000015 without its zeros."""
    # Such as 99 and 9999, for "unknown".
    lengths = text[~text.str.fullmatch(r"9{2,}")].str.len()
    if not (lengths > 2).any():
        return _on_the_clock(text + ":00")
    seconds = _on_the_clock(text.str.zfill(6 if (lengths > 4).mean() > 0.5 else 4))
    # Minutes or seconds since midnight would pass for clock times, but for the many that no clock shows.
    impossible = np.isnan(seconds).sum()
    return np.full(len(text), np.nan) if impossible >= max(FEWEST_TO_JUDGE, 0.2 * len(text)) else seconds


def _decimals(text: pd.Series) -> np.ndarray:
    """The column shows whether these are fractions of a day, hours and minutes as in 9.30, or hours as in 9.5."""
    values = text.astype(float).to_numpy()
    is_hour = (values >= 1) & (values < 24)
    is_day = ((values < 1) & (is_hour.mean() < 0.8)) | ((values > FIRST_SERIAL) & (values < LAST_SERIAL))
    if (values < 1).sum() > is_hour.sum() >= FEWEST_TO_JUDGE or not is_hour.any():
        hours = np.full(len(text), np.nan)
    elif (text[is_hour].str.fullmatch(r"\d+\.[0-5]\d?")).mean() < 0.8:
        hours = np.where((values < 24) & (is_hour.sum() >= FEWEST_TO_JUDGE), np.rint(values * 3600), np.nan)
    else:
        # A spreadsheet saves 9.30 as 9.3. Alone, that could as well be 9:18.
        is_cut = text.str.fullmatch(r"\d+\.\d") & (text.str.fullmatch(r"\d+\.[0-5][1-46-9]").sum() >= FEWEST_TO_JUDGE)
        text = text.mask(is_cut, text + "0")
        hours = _on_the_clock(text.where(text.str.fullmatch(r"\d+\.\d\d"), ""))
    return np.where(is_day, np.rint(values % 1 * DAY_SECONDS).clip(max=DAY_SECONDS - 1), hours)
