"""A filter on incidents: by descriptive columns, hours of the day and days of the week."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from spatialcrime.errors import InputError
from spatialcrime.options import Option, comma_separated
from spatialcrime.text import clock_range, joined

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_WORDS = {"weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun"}
MOST_NAMED = 3


@dataclass(frozen=True)
class Filter:
    where: tuple[str, ...] = ()
    """Each is COLUMN=VALUE. An incident must have one of the values of every column that is named."""
    hours: str | None = None
    """As `parse_hours` spells them."""
    days: tuple[str, ...] = ()

    @classmethod
    def of(cls, where: Iterable[str] = (), hours: str | None = None, days: Iterable[str] = ()) -> Filter:
        """From lists and any spelling."""
        return cls(tuple(where), hours and parse_hours(hours), parse_days(days))

    def __bool__(self) -> bool:
        return bool(self.where or self.hours or self.days)

    @property
    def conditions(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for heading, _, value in (condition.partition("=") for condition in self.where):
            found.setdefault(heading, []).append(value)
        return found

    @property
    def hour_range(self) -> tuple[int, int]:
        """The first hour, and the one after the last."""
        first, _, end = (self.hours or "0-24").partition("-")
        return int(first), int(end)

    @property
    def keeps_hour(self) -> list[bool]:
        """For each hour from midnight."""
        first, end = self.hour_range
        return [(hour - first) % 24 <= (end - first - 1) % 24 for hour in range(24)]

    @property
    def keeps_day(self) -> list[bool]:
        """For each day from Monday."""
        return [day in (self.days or DAYS) for day in DAYS]

    @property
    def words(self) -> str:
        """For a headline."""
        return ", ".join([*(_brief(*condition) for condition in self.conditions.items()), *self._times])

    def __str__(self) -> str:
        return ", ".join([*(f"{name}: {' or '.join(own)}" for name, own in self.conditions.items()), *self._times])

    @property
    def _times(self) -> list[str]:
        days = joined([day.title() for day in self.days])
        return [*([clock_range(*self.hour_range)] if self.hours else []), *([days] if days else [])]


NO_FILTER = Filter()


def parse_hours(text: str) -> str | None:
    """None for the whole day."""
    hours = re.fullmatch(r"\s*(\d\d?)(?::?00)?\s*[-–]\s*(\d\d?)(?::?00)?\s*", text)
    first, end = map(int, hours.groups()) if hours else (0, 0)
    if max(first, end) > 24 or first == end or first - end == 24:
        raise InputError(f'"{text}" is not a range of hours. Write it like 22-4, which is 22:00 to 03:59.', "hours")
    return None if end - first == 24 else f"{first % 24}-{end or 24}"


def parse_days(texts: Iterable[str]) -> tuple[str, ...]:
    """In the week's order, from names and ranges such as fri-sun. Empty for the whole week."""
    chosen: set[int] = set()
    for text in comma_separated(",".join(texts)):
        first, dash, last = _DAY_WORDS.get(text.casefold(), text).partition("-")
        start, stop = _day(first), _day(last if dash else first)
        chosen.update((start + step) % 7 for step in range((stop - start) % 7 + 1))
    return () if len(chosen) == 7 else tuple(DAYS[day] for day in sorted(chosen))


def _day(text: str) -> int:
    key = text.strip().casefold()
    for day, name in enumerate(DAY_NAMES):
        if len(key) > 1 and f"{name}s".casefold().startswith(key):
            return day
    raise InputError(f'"{text}" is not a day of the week. Choose from: {", ".join(DAYS)}.', "days")


def _brief(heading: str, values: list[str]) -> str:
    """A value such as "Y" or "2" says nothing without its column."""
    if len(values) > MOST_NAMED:
        return f"{len(values)} kinds of {heading.replace('_', ' ').lower()}"
    named = " or ".join(value.lower() if value.isupper() else value for value in values)
    is_plain = not any(re.fullmatch(r"(?i).{0,2}|[\d.]+|yes|true|false|none|others?|unknown|\(.*", v) for v in values)
    return named if is_plain else f"{heading.replace('_', ' ').lower()}: {named}"


FILTER_OPTIONS = {
    "where": Option("only incidents with these values", "COLUMN=VALUE[,VALUE]", "where", many="repeated"),
    "hours": Option("only these hours; 22-4 is 22:00 to 03:59", "22-4", "hours", parse_hours),
    "days": Option("only these days of the week", "fri,sat", "days", many="commas"),
}
