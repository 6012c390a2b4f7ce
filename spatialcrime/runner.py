"""Requests, and running them. Analyses ask a Runner for their work, so they need not know where or when it is done."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from inspect import signature, unwrap
from typing import Any, Concatenate, Self

from spatialcrime.city.city import City
from spatialcrime.engine.fit import FAST, Progress
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.running import parallel_map
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.defaults import declaration_of
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer, check_engine, fit_model

type Outcome[Product] = Product | SpatialCrimeError
"""A request's product, or the reason that it has none."""
type Fits = Mapping[Question, Outcome[Answer]]


@dataclass(frozen=True)
class Request[Product]:
    """A computation with its question and options. It is the cache key, and it and its product can be pickled."""

    title: str
    computation: Callable[..., Any]
    question: Question
    options: tuple[tuple[str, Any], ...]

    @property
    def engine(self) -> str:
        return dict(self.options).get("engine", FAST)

    def outcome(self, city: City, progress: Progress | None = None) -> Outcome[Product]:
        try:
            return unwrap(self.computation)(city, self.question, progress, **dict(self.options))
        except SpatialCrimeError as error:
            return error.with_traceback(None)


type Computing[**Options, Product] = Callable[Concatenate[City, Question, Progress | None, Options], Product]
type Asking[**Options, Product] = Callable[Concatenate[Question, Options], Request[Product]]


def computation[**Options, Product](
    title: str, narrow: Callable[[Question], Question] | None = None
) -> Callable[[Computing[Options, Product]], Asking[Options, Product]]:
    """Turns `function(city, question, progress, *options)` into `function(question, *options)`, which makes a Request.

    `title` is shown beside its progress. `narrow` resets the fields that it ignores, so that they share one result.
    """

    def declare(compute: Computing[Options, Product]) -> Asking[Options, Product]:
        @wraps(compute)
        def ask(question: Question, /, *options: Options.args, **named: Options.kwargs) -> Request[Product]:
            bound = signature(compute).bind(None, question, None, *options, **named)
            bound.apply_defaults()
            return Request(title, ask, narrow(question) if narrow else question, tuple(bound.arguments.items())[3:])

        return ask

    return declare


@computation("")
def _fit(city: City, question: Question, progress: Progress | None, engine: str) -> Answer:
    data = prepare_model_data(city, question)
    return Answer(data, fit_model(data, engine, progress))


def fit_request(question: Question, engine: str = FAST) -> Request[Answer]:
    return replace(_fit(question, engine), title=declaration_of(question.model).name)


class Runner:
    """Does each request once, in this process, and waits for it. A page has its own kind, which need not wait."""

    def __init__(self, city: City, engine: str = FAST, progress: Progress | None = None) -> None:
        check_engine(engine)
        self.city, self.engine, self.progress = city, engine, progress
        self.outcomes: dict[Request[Any], Any] = {}
        self.unfinished = False
        """Whether `gather` has had to go without something."""

    def using(self, engine: str) -> Self:
        """Another runner that shares this one's outcomes."""
        other = copy(self)
        other.engine, other.unfinished = engine, False
        return other

    def need[Product](self, request: Request[Product]) -> Product:
        """Waits for the product, or raises the reason that there is none."""
        if request not in self.outcomes:
            self.outcomes[request] = self._work_out(request)
        return required(self.outcomes[request])

    def gather[Product](self, requests: Iterable[Request[Product]]) -> dict[Request[Product], Outcome[Product]]:
        """The outcomes of work that a page can be drawn without. On a page, some may be missing."""
        wanted = list(dict.fromkeys(requests))
        self._work_out_all([request for request in wanted if request not in self.outcomes])
        self.unfinished |= any(request not in self.outcomes for request in wanted)
        return {request: self.outcomes[request] for request in wanted if request in self.outcomes}

    def fit(self, question: Question) -> Answer:
        return self.need(self.request_for(question))

    def fits(self, questions: Iterable[Question]) -> dict[Question, Outcome[Answer]]:
        """`gather`, by question."""
        return {request.question: found for request, found in self.gather(map(self.request_for, questions)).items()}

    def request_for(self, question: Question) -> Request[Answer]:
        """A model that PyMC cannot fit keeps its own method."""
        return fit_request(question, self.engine if declaration_of(question.model).is_bayesian else FAST)

    def _work_out[Product](self, request: Request[Product]) -> Outcome[Product]:
        return request.outcome(self.city, self.progress)

    def _work_out_all(self, requests: list[Request[Any]]) -> None:
        if len(requests) > 1 and not all(MODELS[request.question.model].is_bayesian for request in requests):
            # Those load overlapping parts of SciPy, and threads that do so at once can be handed half-loaded ones.
            import_module("scipy.stats")
        done = parallel_map(
            lambda request, show: request.outcome(self.city, show), requests, self.progress, self.engine
        )
        self.outcomes.update(zip(requests, done, strict=True))


def required[Product](outcome: Outcome[Product]) -> Product:
    if isinstance(outcome, SpatialCrimeError):
        # The cache's own would keep the traceback, and all that it refers to.
        raise copy(outcome)
    return outcome


def answered(fits: Fits) -> dict[Question, Answer]:
    return {question: outcome for question, outcome in fits.items() if isinstance(outcome, Answer)}
