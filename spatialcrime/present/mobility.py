"""The questions about movement, each as a task that ends in something fit to show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.analyses import crimes
from spatialcrime.analyses.flows import Flows
from spatialcrime.analyses.forecast import Forecast, forecast
from spatialcrime.analyses.mobility import Explanation, explain
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.weekly import Setup, settle_year, week_of
from spatialcrime.cities.city import City, Span
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.inference.fit import Progress
from spatialcrime.present.answer import Task
from spatialcrime.present.masking import blurred
from spatialcrime.present.task_options import WithOptions


@dataclass(frozen=True, eq=False)
class Movement:
    """One year's flows, and its crime as far as it may be shown."""

    city: str
    simulated: bool
    crimes: tuple[str, ...]
    spans: tuple[Span, ...]
    setup: Setup
    areas: pd.DataFrame
    """id, label and modeled."""
    flows: Flows
    fraction: float
    counts: np.ndarray | None
    """By area and hour. None for a sensitive crime, whose hour alone could point to a victim."""
    total: int
    """In the modeled areas. Approximate for a sensitive crime."""
    left_out: int
    """The same, in the other areas."""
    untimed: int
    """Zero if it is a hidden count."""
    has_past: bool
    cautions: tuple[str, ...]


def movement_task(question: Question, setup: Setup) -> Task[Movement]:
    return Task("Routing the trips", WithOptions(_movement, (setup,)), question)


def explanation_task(question: Question, setup: Setup) -> Task[Explanation]:
    return Task("Mobility models", WithOptions(explain, (setup,)), question)


def forecast_task(question: Question, test_year: int, setup: Setup, tuned: bool) -> Task[Forecast]:
    return Task("Prediction", WithOptions(forecast, (test_year, setup, tuned)), question)


def _movement(city: City, question: Question, setup: Setup, progress: Progress | None) -> Movement:
    names, year = settle_year(city, question)
    assert city.trip_record
    week, sensitive = week_of(city, names, year, setup), crimes.is_sensitive(city, names)

    def total(areas: np.ndarray) -> int:
        totals = week.counts[areas].sum(axis=1)
        return round(blurred(totals, np.isin(totals, HIDDEN) & sensitive).sum())

    return Movement(
        city=city.name,
        simulated=city.simulated,
        crimes=names,
        spans=week.spans,
        setup=setup,
        areas=pd.DataFrame(city.areas[["id", "label"]]).assign(modeled=week.modeled),
        flows=week.flows,
        fraction=city.trip_record.fraction,
        counts=None if sensitive else week.counts,
        total=total(week.modeled),
        left_out=total(~week.modeled),
        untimed=0 if sensitive and week.untimed in HIDDEN else week.untimed,
        has_past=week.past is not None,
        cautions=crimes.cautions(city, names),
    )
