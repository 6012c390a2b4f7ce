"""Which column of a file of trips, or of check-ins, is which."""

import re
from dataclasses import dataclass

from spatialcrime.errors import InputError
from spatialcrime.importing.sources import Sources
from spatialcrime.importing.tables.sheet import Sheet
from spatialcrime.importing.tables.timing import DateColumns
from spatialcrime.text import listed, squash

# Patterns match names without case or punctuation.
_STARTS = (
    r"started|starting|start|origin|orig|from|pickup|begin|checkout|departure|depart|source|board(?:ing)?|entry|pu|o"
)
_ENDS = r"ended|ending|end|destination|dest|dropoff|stop|return|arrival|target|alight(?:ing)?|exit|to|do|d"
# As in "tpep_pickup_datetime", and Divvy's "01 - Rental Details Local Start Time".
_LEADING = r"(?:trip|ride|[lt]pep|\d*rental(?:details)?(?:local)?)"
STATION = r"(station|stop|kiosk|dock|venue|terminal|hub)"
_AREA = r"(area|zone|location|taz)?(id|code)?"
_LOCAL, UTC = r"(local|us[a-z]+|[ecmp][sd]?t)", r"(utc|gmt)"
_STAMP, _CLOCK = r"(datetime|timestamp|at)", r"(checkin)?time(ofday|ms)?"
_DATES = (rf"{_LOCAL}?{_STAMP}{_LOCAL}?", rf"{UTC}?{_STAMP}{UTC}?", rf"{_LOCAL}?(date|day){_LOCAL}?", rf"date{UTC}")
_CLOCKS = (rf"{_CLOCK}{_LOCAL}|localtime", _CLOCK, rf"{UTC}?{_CLOCK}{UTC}?", r"hour(ofday)?")
_AXES = {r"latt?": "latitude", r"lng|long?": "longitude"}
_PERSON = r"(user|person|device|vehicle|card|customer|rider|member|bike|scooter|taxi)(id|no|number)?|uid"
_ACTIVITY = r"(trip|venue|place)?(activity|purpose|category)(type|name)?"
_COUNT = r"(num(ber)?(of)?|total)?(trips|rides|journeys)|(trip|ride)?counts?|riders|.*ridership"


@dataclass(frozen=True)
class End:
    """The columns about one end of a trip."""

    columns: dict[str, str]
    """Each one's name without the word for that end, as in "latitude" for "pickup_latitude", and its own name."""

    def of(self, sheet: Sheet) -> Sheet:
        cells = sheet.cells[list(self.columns.values())].set_axis(list(self.columns), axis=1)
        return Sheet(sheet.name, cells, sheet.separator)


@dataclass(frozen=True)
class TripColumns(DateColumns):
    ends: list[End]
    """Two for trips, and one for check-ins."""
    activities: list[str]
    """One for each end, or none."""
    person: str | None
    """Of check-ins."""
    count: str | None


def recognize(sheet: Sheet, sources: Sources) -> TripColumns:
    start, end = (_end(sheet, words) for words in (_STARTS, _ENDS))
    whole, person = End({column: column for column in sheet.columns}), sheet.first(_PERSON)
    # "order" and "driver" begin like "o" and "d", but a real end has columns that the other has too.
    if shared := [name for name in start.columns if name in end.columns and not _is_time(name)]:
        ends, person = [End({name: side.columns[name] for name in shared}) for side in (start, end)], None
    elif person:
        ends = [whole]
    else:
        raise InputError(
            f"{sheet.name} needs both ends of each trip, in columns such as start_lat and end_lat, from_station_id "
            "and to_station_id, or origin and destination. Check-ins need a column such as user_id. "
            f"Its columns are: {listed(sheet.columns, 30)}."
        )
    dates, time_of_day = _timing(sheet, [start, whole], sources.trip_date)
    own = [side.columns[name] for side in ends if (name := side.of(sheet).first(_ACTIVITY))]
    common = sheet.require(sources.activity, "activity") if sources.activity else sheet.first(_ACTIVITY)
    activities = own if len(own) == 2 and common in (None, *own) else [common] * len(ends) if common else []
    count = sheet.require(sources.trip_count, "trip_count") if sources.trip_count else sheet.first(_COUNT)
    return TripColumns(dates, [], time_of_day, None, ends, activities, person, None if person else count)


def _end(sheet: Sheet, words: str) -> End:
    columns: dict[str, str] = {}
    for pattern in (rf"{_LEADING}?(?:{words})(.*)", rf"(.+?)(?:{words.rsplit('|', 1)[0]})"):
        for column in sheet.columns:
            if found := re.fullmatch(pattern, squash(column)):
                name = re.sub(rf"^({STATION}|centroid|location)(?=l[aon]|[xy]$)", "", found[1])
                name = next((axis for short, axis in _AXES.items() if re.fullmatch(short, name)), name)
                columns.setdefault("areaid" if re.fullmatch(_AREA, name) else name, column)
    return End(columns)


def _is_time(name: str) -> bool:
    return any(re.fullmatch(pattern, name) for pattern in (*_DATES, *_CLOCKS))


def _timing(sheet: Sheet, choices: list[End], given: str | None) -> tuple[list[str], str | None]:
    for side in choices:
        plain = side.of(sheet)
        date, clock = (side.columns.get(plain.first(*patterns) or "") for patterns in (_DATES, _CLOCKS))
        date = sheet.require(given, "trip_date") if given else date
        if date or (clock and sheet[clock].head(50).str.len().max() > len("11:59:59 PM") - 2):
            return [date or clock or ""], (clock or sheet.first(*_CLOCKS)) if date else None
    raise InputError(
        f"{sheet.name} needs the date and time of each row, in a column such as start_time. Name the start time "
        f"column. Its columns are: {listed(sheet.columns, 30)}.",
        "trip_date",
    )
