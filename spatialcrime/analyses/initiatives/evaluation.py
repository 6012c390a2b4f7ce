"""An initiative against the record: its effect, its ring's, the comparison places, and the check at earlier dates."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from spatialcrime.analyses.initiatives.counterfactual import SHORTEST_PAST, YEAR, Expectation, Stretches, expect
from spatialcrime.analyses.initiatives.effect import Effect, detectable_drop, score
from spatialcrime.analyses.initiatives.units import RING, TREATED, UNTOUCHED, Units, calendar_of, divide
from spatialcrime.city.city import City, Span
from spatialcrime.city.coverage import intersection
from spatialcrime.city.initiatives import Initiative
from spatialcrime.engine.fit import Progress
from spatialcrime.errors import FitError
from spatialcrime.question import crimes
from spatialcrime.question.history import history_until, patrol_warnings
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import computation
from spatialcrime.text import period

SPELL_DAYS, SPELLS_BEFORE, SHORTEST_RUN = 28, 26, 14
PLANNED_MONTHS, MONTH_DAYS = (3, 6, 12), 365.25 / 12
REPLAYS, REPLAY_RESAMPLES = 6, 6
# The model's own interval counts for this many replays.
TRUSTED_REPLAYS = 4


@dataclass(frozen=True)
class Displacement:
    """Wheeler and Ratcliffe's weighted displacement difference, from counts before and after."""

    counts: dict[str, tuple[int, int]]
    """Of the places, their comparison, the ring and its comparison."""
    days: int
    """On each side of the start."""

    @property
    def difference(self) -> int:
        changes = [after - before for before, after in self.counts.values()]
        return changes[0] - changes[1] + changes[2] - changes[3]

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(sum(map(sum, self.counts.values()))))


@dataclass(frozen=True, eq=False)
class Results:
    dates: tuple[Span, ...]
    """Since the start, those on record."""
    inside: Effect
    ring: Effect | None
    detectable: float
    replays: list[Effect]
    """What the same choice of places showed at earlier dates, when nothing was done."""
    widening: float
    series: pd.DataFrame
    """By spell: ending, is_after, observed, comparison and expected."""
    comparison: np.ndarray
    """The units' shapes."""
    displacement: Displacement


@dataclass(frozen=True, eq=False)
class Evaluation:
    selection: Selection
    today: date
    treated: np.ndarray
    ring: np.ndarray
    is_by_area: bool
    plans: pd.DataFrame
    """months, expected and drop: what could be detected, as it looked before the start."""
    results: Results | None
    """None until it has run for two weeks."""
    sensitive: int
    warnings: list[str]


@computation("The initiative", Question.of_counts)
def evaluate(city: City, question: Question, progress: Progress | None, initiative: Initiative) -> Evaluation:
    selection = name_selection(city, question).selection
    crimes.check_by_day(city, selection, "An evaluation needs")
    covered = crimes.chosen_spans(city, selection, None, question.end, all_by_default=True)
    today, calendar = covered[-1][1], calendar_of(covered)
    start, end = min(initiative.start, today + timedelta(1)), min(initiative.end or today, today)
    first, stop = np.searchsorted(calendar, np.array([start, end + timedelta(1)], calendar.dtype)).tolist()
    if first < SHORTEST_PAST:
        raise FitError(
            f"An evaluation takes {SHORTEST_PAST // 7} weeks of record before the start. "
            f"The record of {selection} covers {period(covered)}."
        )
    if initiative.end and initiative.end <= today and stop - first < SHORTEST_RUN:
        raise FitError(
            f"An evaluation takes {SHORTEST_RUN} days on record from start to end, and this has {stop - first}."
        )
    history = history_until(city, selection, end)
    if not (history.own["time"] < pd.Timestamp(start)).any():
        lack = (
            "is sensitive, so it has no counts for small places by day"
            if len(history.sensitive)
            else "has no incident before the start"
        )
        raise FitError(f"{selection} {lack}.")
    units = divide(city, initiative, history, covered)
    hidden = history.sensitive["weight"][history.sensitive["time"] >= pd.Timestamp(start)].sum()
    return Evaluation(
        selection=selection,
        today=today,
        treated=units.treated,
        ring=units.ring,
        is_by_area=units.borders is not None,
        plans=_plans(units, first),
        results=measure(Stretches(units, first, stop - first), covered) if stop - first >= SHORTEST_RUN else None,
        sensitive=max(int(hidden), 0),
        warnings=[*patrol_warnings(city, selection), *crimes.cautions(city, selection)],
    )


def _plans(units: Units, start: int) -> pd.DataFrame:
    rows = []
    for months in PLANNED_MONTHS:
        with suppress(FitError):
            stretches = Stretches(units, start, round(months * MONTH_DAYS))
            found = expect(stretches, 0, units.role == TREATED, units.role == UNTOUCHED, False, REPLAY_RESAMPLES)
            rows.append((months, found.total, detectable_drop(found.total, found.swing)))
    return pd.DataFrame(rows, columns=["months", "expected", "drop"])


def measure(stretches: Stretches, covered: tuple[Span, ...]) -> Results:
    units, happened = stretches.units, stretches.happened(0)
    is_treated, is_ring, is_free = (units.role == role for role in (TREATED, RING, UNTOUCHED))
    inside, replays = expect(stretches, 0, is_treated, is_free), _replays(stretches, is_treated)
    squares = sum(score(count, own.total, own.swing) ** 2 for count, own in replays)
    widening = max((squares + TRUSTED_REPLAYS) / (len(replays) + TRUSTED_REPLAYS), 1)

    def widened(found: Expectation) -> float:
        return widening * (found.swing + 1 / found.total) - 1 / found.total

    ring = None
    if is_ring.any():
        around = expect(stretches, 0, is_ring, is_free)
        ring = Effect.of(happened[is_ring].sum(), around.total, widened(around))
    is_comparison = _comparison(stretches, is_treated, inside.peers)
    zones = (is_treated, is_comparison, is_ring, units.around(is_comparison) & is_free)
    days = min(stretches.days, stretches.start)
    before, after = (
        units.own.between(stretches.start - days, stretches.start),
        units.own.between(stretches.start, stretches.start + days),
    )
    calendar, names = calendar_of(covered), ("The places", "Comparison places", "The ring", "Their ring")
    return Results(
        dates=intersection(
            covered, [tuple(calendar[[stretches.start, stretches.start + stretches.days - 1]].tolist())]
        ),
        inside=Effect.of(happened[is_treated].sum(), inside.total, widened(inside)),
        ring=ring,
        detectable=detectable_drop(inside.total, widened(inside)),
        replays=[Effect.of(count, own.total, own.swing) for count, own in replays],
        widening=float(np.sqrt(widening)),
        series=_series(stretches, calendar, is_treated, is_comparison, inside),
        comparison=units.shapes[is_comparison],
        displacement=Displacement(
            {name: (int(before[zone].sum()), int(after[zone].sum())) for name, zone in zip(names, zones, strict=True)},
            days,
        ),
    )


def _year_before(stretches: Stretches, number: int) -> np.ndarray:
    start = stretches.start_of(number)
    return stretches.units.own.between(start - YEAR, start) + 1e-3 * stretches.sizes(number)


def _replays(stretches: Stretches, is_treated: np.ndarray) -> list[tuple[float, Expectation]]:
    """At earlier dates, the units that then ranked as these do over the year before: their count, and expectation."""
    by_rank, found = is_treated[np.argsort(-_year_before(stretches, 0))], []
    for number in range(1, min(REPLAYS + 1, stretches.count - 1)):
        chosen = np.zeros_like(is_treated)
        chosen[np.argsort(-_year_before(stretches, number))] = by_rank
        with suppress(FitError):
            expected = expect(stretches, number, chosen, ~chosen, resamples=REPLAY_RESAMPLES)
            found.append((stretches.happened(number)[chosen].sum(), expected))
    return found


def _comparison(stretches: Stretches, is_treated: np.ndarray, peers: np.ndarray) -> np.ndarray:
    """The untouched units most like the places, in the year before and over the record, up to as many incidents."""
    counts = _year_before(stretches, 0)
    pasts = np.log1p([counts, stretches.units.own.between(0, stretches.start)]).T
    typical = np.average(pasts[is_treated], axis=0, weights=counts[is_treated] + 1e-9)
    order = peers[np.argsort(np.abs(pasts[peers] - typical).sum(axis=1), kind="stable")]
    size = np.abs(counts[order].cumsum() - counts[is_treated].sum()).argmin() + 1
    return np.isin(np.arange(len(counts)), order[:size])


def _series(
    stretches: Stretches,
    calendar: np.ndarray,
    is_treated: np.ndarray,
    is_comparison: np.ndarray,
    inside: Expectation,
) -> pd.DataFrame:
    """Whole spells, counted both ways from the start. The expected count follows the rest of the city."""
    is_free = stretches.units.role == UNTOUCHED
    scale, rows = inside.total / stretches.happened(0)[is_free].sum(), []
    for number in range(-min(SPELLS_BEFORE, stretches.start // SPELL_DAYS), stretches.days // SPELL_DAYS):
        first = stretches.start + number * SPELL_DAYS
        counts = stretches.units.own.between(first, first + SPELL_DAYS)
        sums = counts[is_treated].sum(), counts[is_comparison].sum(), scale * counts[is_free].sum()
        rows.append((calendar[first + SPELL_DAYS - 1].item(), number >= 0, *sums))
    return pd.DataFrame(rows, columns=["ending", "is_after", "observed", "comparison", "expected"])
