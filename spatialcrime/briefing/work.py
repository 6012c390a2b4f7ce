"""Where a view gets its fits."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, overload

from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Progress
from spatialcrime.present.answer import Answer, Request, Task, attempt, engine_for, required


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
