"""Runs requests."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, overload

from spatialcrime.city.city import City
from spatialcrime.engine.fit import Fit, Progress
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer, fit_model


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
        data = prepare_model_data(city, request)
        return Answer(data, fit_model(data, engine, progress))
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


@dataclass(frozen=True)
class WithOptions:
    """A Task's work: `function(city, question, *options, progress)`. Unlike a partial, it can be a cache key."""

    function: Callable[..., Any]
    options: tuple[Any, ...]

    def __call__(self, city: City, question: Question, engine: str, progress: Progress | None) -> Any:
        return self.function(city, question, *self.options, progress)


class Work:
    """`do` returns a request's product or its error. A page, which fits in the background, gives what it has so far."""

    def __init__(self, city: City, do: Callable[[Request], Any], so_far: Mapping[Any, Any] | None = None) -> None:
        self.city, self._do, self._waits, self.known = city, do, so_far is None, so_far or {}
        self.unfinished = False

    @overload
    def need(self, request: Question) -> Answer: ...
    @overload
    def need[Product](self, request: Task[Product]) -> Product: ...
    def need(self, request: Request) -> Any:
        return required(self.known[request] if request in self.known else self._do(request))

    def gather(self, requests: Iterable[Request]) -> dict[Any, Any]:
        """The outcomes of fits that a page can be drawn without. On a page, some may be missing."""
        if self._waits:
            return {request: self._do(request) for request in requests}
        wanted = set(requests)
        self.unfinished |= not wanted <= self.known.keys()
        return {request: outcome for request, outcome in self.known.items() if request in wanted}

    def area(self, area_id: str | None) -> int | None:
        """Its row, if the city still has it."""
        return next(iter(self.city.areas.index[self.city.areas["id"] == area_id].tolist()), None)


def fitting(city: City, engine: str = "fast", progress: Progress | None = None) -> Work:
    """Fits each request once, in this process. Tasks have their own engine."""
    return Work(city, cache(lambda request: attempt(city, request, engine_for(request, engine), progress)))
