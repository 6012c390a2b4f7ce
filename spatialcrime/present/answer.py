"""A question, fitted, with the views of it that are worth keeping."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from spatialcrime.analyses.comparison import ScoreGain, score_gain
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import Study, fit_study, prepare
from spatialcrime.cities.city import City
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.inference.fit import Fit, Progress
from spatialcrime.models.catalog import MODELS
from spatialcrime.present import charts, estimates
from spatialcrime.present.area_figures import result_of
from spatialcrime.present.result import USUAL_BAR, Bar, Result


@dataclass(frozen=True, eq=False)
class Answer:
    study: Study
    fit: Fit
    _flagged: dict[Bar, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def result(self) -> Result:
        return result_of(self.study, self.fit)

    @cached_property
    def ratios(self) -> pd.DataFrame:
        return estimates.rate_ratios(self.result)

    @cached_property
    def factors(self) -> pd.DataFrame:
        return estimates.chosen_factors(self.result, self.ratios)

    @cached_property
    def forest_plot(self) -> go.Figure:
        return charts.forest_plot(self.factors)

    def flagged(self, bar: Bar = USUAL_BAR) -> pd.DataFrame:
        if bar not in self._flagged:
            self._flagged[bar] = self.result.flagged(bar)
        return self._flagged[bar]

    def gain_over(self, baseline: Answer) -> ScoreGain | None:
        return score_gain(self.fit, baseline.fit) if self.fit.held_out else None


@dataclass(frozen=True)
class Task[Product]:
    """Work other than one fit. It is a cache key, and both it and its product can be pickled."""

    name: str
    work: Callable[[City, Question, str, Progress | None], Product]
    question: Question
    engine: str = "fast"


type Outcome = Answer | SpatialCrimeError
type Outcomes = Mapping[Question, Outcome]
"""The questions that have been fitted so far. One that cannot be answered has its reason."""
type Request = Question | Task[Any]


def engine_for(request: Request, engine: str) -> str:
    """Among many fits, those that PyMC cannot make keep their own method."""
    is_bayesian = isinstance(request, Question) and request.model in MODELS and MODELS[request.model].is_bayesian
    return engine if is_bayesian else "fast"


def attempt(city: City, request: Request, engine: str = "fast", progress: Progress | None = None) -> Any:
    """A question's Answer or a task's product, or else the error. A task has its own engine."""
    try:
        if isinstance(request, Task):
            return request.work(city, request.question, request.engine, progress)
        study = prepare(city, request)
        return Answer(study, fit_study(study, engine, progress))
    except SpatialCrimeError as error:
        return error.with_traceback(None)


def required[Product](outcome: Product | SpatialCrimeError) -> Product:
    if isinstance(outcome, SpatialCrimeError):
        raise type(outcome)(*outcome.args)
    return outcome


def answered(outcomes: Outcomes, questions: Iterable[Question]) -> dict[Question, Answer]:
    return {question: found for question in questions if isinstance(found := outcomes.get(question), Answer)}


def required_fits(outcomes: Outcomes, questions: Iterable[Question]) -> dict[Question, Fit]:
    """Of those that have been tried so far."""
    return {question: required(outcomes[question]).fit for question in questions if question in outcomes}
