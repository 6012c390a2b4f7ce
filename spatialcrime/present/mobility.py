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
from spatialcrime.inference.fit import Progress
from spatialcrime.present.answer import Task
from spatialcrime.present.task_options import WithOptions


@dataclass(frozen=True, eq=False)
class Movement:
    """One year's flows and crime."""

    city: str
    simulated: bool
    crimes: tuple[str, ...]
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


def movement_task(question: Question, setup: Setup) -> Task[Movement]:
    return Task("Routing the trips", WithOptions(_movement, (setup,)), question)


def explanation_task(question: Question, setup: Setup) -> Task[Explanation]:
    return Task("Mobility models", WithOptions(explain, (setup,)), question)


def forecast_task(question: Question, test_year: int, setup: Setup, tuned: bool) -> Task[Forecast]:
    return Task("Prediction", WithOptions(forecast, (test_year, setup, tuned)), question)


def _movement(city: City, question: Question, setup: Setup, progress: Progress | None) -> Movement:
    names, year = settle_year(city, question)
    assert city.trip_record
    week = week_of(city, names, year, setup)
    return Movement(
        city=city.name,
        simulated=city.simulated,
        crimes=names,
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
        cautions=crimes.cautions(city, names),
    )
