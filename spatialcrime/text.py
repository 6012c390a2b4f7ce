"""Names, numbers and dates as a reader wants them."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from unicodedata import normalize

from spatialcrime.errors import InputError

DASH = "–"


def amount(value: float) -> str:
    """A number with about as many digits as an estimate deserves."""
    if math.isnan(value):
        return DASH
    return f"{value:,.0f}" if abs(value) >= 9.95 else f"{value:.1f}" if abs(value) >= 0.095 else f"{value:.2f}"


def times(ratio: float) -> str:
    return DASH if math.isnan(ratio) else f"{amount(ratio)}×"


def chance(share: float) -> str:
    if math.isnan(share):
        return DASH
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:,.0%}"


def small_percent(share: float) -> str:
    return f"{two_digits(100 * share):,.8f}".rstrip("0").rstrip(".") + "%"


def p_value(p: float) -> str:
    return DASH if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def signed(value: float) -> str:
    return f"{round(value):+,}".replace("-", "−") if round(value) else "0"


def percent_change(ratio: float) -> str:
    """A small change keeps its direction."""
    if 0 < abs(change := 100 * (ratio - 1)) <= 0.5:
        return f"{'−' if change < 0 else '+'}{max(abs(change), 0.1):.1f}%"
    return f"{signed(change)}%"


def amount_range(lower: float, upper: float) -> str:
    """Empty if it is unknown."""
    return "" if math.isnan(lower) else f"{amount(lower)} to {amount(upper)}"


def two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def day(when: date) -> str:
    return f"{when:%b} {when.day}, {when.year}"


def clock(hour: int) -> str:
    return {0: "midnight", 12: "noon"}.get(hour % 24, f"{hour % 12} {'AM' if hour % 24 < 12 else 'PM'}")


def clock_range(first: int, end: int) -> str:
    return f"{clock(first)} to {clock(end)}"


def period(spans: Sequence[tuple[date, date]]) -> str:
    return joined([_span(first, last) for first, last in spans]) or "dates not given"


def _span(first: date, last: date) -> str:
    after = last + timedelta(1)
    if first.day != 1 or after.day != 1:
        return f"{day(first)} to {day(last)}"
    pattern = "%Y" if first.month == after.month == 1 else "%b %Y"
    return " to ".join(dict.fromkeys([first.strftime(pattern), last.strftime(pattern)]))


def squash(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKD", name)).casefold()


def listed(names: Iterable[object], most: int = 12, separator: str = ", ") -> str:
    shown = [str(name) for name in names]
    return separator.join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        raise InputError(f'"{text}" is not a date. Write it like 2024-03-31.') from error
