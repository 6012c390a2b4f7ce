"""Crime beside the flows of one year, by area and hour of the week."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated

import numpy as np
import pandas as pd

from spatialcrime.analyses.mobility.flows import BORDER, CHECK_INS, TRANSIT, Flows, flows_of
from spatialcrime.city.city import BY_TIME, UNPLACED, City, Span
from spatialcrime.city.coverage import days_in, intersection
from spatialcrime.city.records import HOURS, has_clock_times, hour_of_week
from spatialcrime.engine.fit import Progress
from spatialcrime.errors import FitError, InputError
from spatialcrime.memo import remembered
from spatialcrime.options import Option
from spatialcrime.question import crimes
from spatialcrime.question.counts import counter_for, fine_records
from spatialcrime.question.exposure import FEWEST_PEOPLE
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import computation
from spatialcrime.text import listed

FEWEST_DAYS, FEWEST_CHECK_INS = 28, 100
NO_TRIPS = (
    "{} has no trips. Bike-share, taxi, scooter or transit trips will do, with a start time and both ends. "
    "Add them to your own city on the Cities page, under Update. Demo City has some to try."
)


@dataclass(frozen=True, kw_only=True)
class Setup:
    """How trips are routed, and which areas are modeled. The others stay in the routing."""

    routing: Annotated[str, Option(f"default: {BORDER}", choices=(BORDER, TRANSIT))] = BORDER
    fewest_residents: Annotated[float, Option("in a modeled area; default: 100", "N", parse=float)] = FEWEST_PEOPLE
    fewest_check_ins: Annotated[float, Option("a year, likewise; default: 100", "N", parse=float)] = FEWEST_CHECK_INS


@dataclass(frozen=True, eq=False)
class Week:
    """Its tables have a row for every area of the city, and a column per hour."""

    spans: tuple[Span, ...]
    counts: np.ndarray
    past: np.ndarray | None
    """On the same dates a year earlier. None if the record does not cover them."""
    flows: Flows
    share: float
    """Of the year's trip dates, those on which the crime is known too."""
    modeled: np.ndarray
    untimed: int
    """The incidents of these dates that are in no hour."""
    sensitive: int
    """Those that are in no area, because they are sensitive."""

    def flow(self, kind: str) -> np.ndarray:
        return self.flows.by_hour[kind] * self.share


def years_on_record(city: City, selection: Selection) -> dict[int, tuple[Span, ...]]:
    """The dates with both trips and this crime, by year."""
    if (record := city.trip_record) is None:
        raise FitError(NO_TRIPS.format(city.name))
    if not crimes.has_incident_dates(city, selection.crimes):
        raise FitError(f"Mobility needs incidents with dates and times, and the record of {selection} has none.")
    if counter_for(city, selection).has_only_ranges:
        raise FitError(f"Mobility goes by the hour, and {selection} is sensitive, so small areas have no such counts.")
    covered, years = crimes.shared_spans(city, selection), range(record.spans[0][0].year, record.spans[-1][1].year + 1)
    shared = {year: intersection(record.spans_in(year), covered) for year in years}
    if not (found := {year: spans for year, spans in shared.items() if days_in(spans) >= FEWEST_DAYS}):
        raise FitError(
            f"The trips cover {record.spans[0][0]} to {record.spans[-1][1]}, and {selection} covers "
            f"{covered[0][0]} to {covered[-1][1]}. They need at least {FEWEST_DAYS} days in common."
        )
    return found


def usual_year(years: dict[int, tuple[Span, ...]]) -> int:
    """The latest that is about as complete as any."""
    longest = max(map(days_in, years.values()))
    return max(year for year, spans in years.items() if days_in(spans) >= 0.9 * longest)


def for_year(question: Question, year: int) -> Question:
    return replace(question.of_counts(), start=date(year, 1, 1), end=date(year, 12, 31))


def year_of(question: Question) -> int | None:
    """None unless its period is one calendar year."""
    whole = question.start and for_year(question, question.start.year)
    return (
        whole.start.year
        if whole and whole.start and (whole.start, whole.end) == (question.start, question.end)
        else None
    )


def resolve_year(city: City, question: Question) -> tuple[Selection, int]:
    selection = name_selection(city, question).selection
    years = years_on_record(city, selection)
    year = year_of(question) if question.start or question.end else usual_year(years)
    if year is None or year not in years:
        raise InputError(f"Mobility takes one calendar year with both trips and crime. Choose from: {listed(years)}.")
    return selection, year


def week_of(city: City, selection: Selection, year: int, setup: Setup) -> Week:
    assert city.trip_record
    if not min(setup.fewest_residents, setup.fewest_check_ins) >= 0:
        raise InputError("The fewest residents and check-ins must be zero or more.")
    if (spans := years_on_record(city, selection).get(year)) is None:
        raise FitError(f"There is no record of both trips and {selection} in {year}.")
    flows, trip_days = flows_of(city, year, setup.routing), days_in(city.trip_record.spans_in(year))
    modeled = flows.by_hour[CHECK_INS].sum(axis=1) * 365 / min(trip_days, 365) >= setup.fewest_check_ins
    if residents := city.measure_for("population"):
        modeled &= ~(city.values[residents] < setup.fewest_residents).to_numpy()

    a_year_earlier = [tuple((pd.Timestamp(day) - pd.DateOffset(years=1)).date() for day in span) for span in spans]
    earlier, past = intersection(a_year_earlier, crimes.shared_spans(city, selection)), None
    if days_in(earlier) >= days_in(spans) / 2:
        past = _by_hour(city, selection, earlier)[0]
        # A leap day is no gap in the record.
        past *= days_in(a_year_earlier) / days_in(earlier)
    counts, untimed, sensitive = _by_hour(city, selection, spans)
    return Week(spans, counts, past, flows, days_in(spans) / trip_days, modeled, untimed, sensitive)


own_week = remembered(week_of)
"""For the question's own, which both its map and its models start from. The variations are not worth their memory."""


def _by_hour(city: City, selection: Selection, spans: tuple[Span, ...]) -> tuple[np.ndarray, int, int]:
    """The counts, and how many incidents are in none: because their time is unknown, and because they are sensitive."""
    dated = fine_records(city, selection, spans, "precision")
    rows = dated[dated["precision"] == BY_TIME] if "precision" in dated else dated
    times, size = rows["time"].to_numpy(), len(city.areas)
    if len(rows) < len(dated) / 2 or (len(times) > 20 and not (selection.filter.hours or has_clock_times(times))):
        raise FitError(f"Mobility goes by the hour, and the incidents of {selection} have no times of day.")
    cells = (rows["area"].to_numpy(np.int64) - UNPLACED) * HOURS + hour_of_week(times)
    counts = np.bincount(cells, rows["weight"], (size + 2) * HOURS).astype(float).reshape(-1, HOURS)
    return counts[1:-1].clip(min=0), int(dated["weight"].sum() - rows["weight"].sum()), int(counts[-1].sum())


@dataclass(frozen=True, eq=False)
class Movement:
    """One year's flows and crime."""

    city: str
    simulated: bool
    selection: Selection
    spans: tuple[Span, ...]
    setup: Setup
    areas: pd.DataFrame
    """id, label and modeled."""
    flows: Flows
    fraction: float
    counts: np.ndarray
    """By area and hour."""
    total: int
    """In the modeled areas."""
    left_out: int
    """The same, in the other areas."""
    untimed: int
    sensitive: int
    has_past: bool
    cautions: tuple[str, ...]


@computation("Routing the trips", Question.of_counts)
def route_year(city: City, question: Question, progress: Progress | None, setup: Setup) -> Movement:
    selection, year = resolve_year(city, question)
    assert city.trip_record
    week = own_week(city, selection, year, setup)
    return Movement(
        city=city.name,
        simulated=city.simulated,
        selection=selection,
        spans=week.spans,
        setup=setup,
        areas=pd.DataFrame(city.areas[["id", "label"]]).assign(modeled=week.modeled),
        flows=week.flows,
        fraction=city.trip_record.fraction,
        counts=week.counts,
        total=int(week.counts[week.modeled].sum()),
        left_out=int(week.counts[~week.modeled].sum()),
        untimed=week.untimed,
        sensitive=week.sensitive,
        has_past=week.past is not None,
        cautions=crimes.cautions(city, selection),
    )
