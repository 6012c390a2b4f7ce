"""The runner of a page. What it needs is done at once, with a bar and Cancel; the rest is left to the background."""

import time
from collections.abc import Iterable
from typing import Any

import streamlit as st

from spatialcrime.analyses.kinds import make_view
from spatialcrime.city.city import City
from spatialcrime.engine.fit import FAST, Progress
from spatialcrime.errors import FitError, SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.runner import Outcome, Request, Runner
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.batch import Batch
from spatialcrime.ui.jobs.job import Job
from spatialcrime.ui.server import visitor
from spatialcrime.views.view import Recipe, View

QUIET_SECONDS, SECONDS_BETWEEN_UPDATES = 0.7, 0.15
_PLACE, _CANCELED = "progress-place", "canceled-request"


def reserve_place() -> None:
    """Makes room for the bar in every run, so that the elements after it stay put and the maps are not rebuilt."""
    st.session_state[_PLACE] = st.container(key="fitting").empty()


def has_canceled() -> bool:
    return _CANCELED in st.session_state


class PageRunner(Runner):
    """Lasts for one run of a page, over the cache that all visitors share. One that `waits` leaves nothing out."""

    def __init__(self, city: City, engine: str = FAST, waits: bool = False) -> None:
        super().__init__(city, engine)
        self._waits = waits

    def view(self, kind: str, question: Question, **options: Any) -> View:
        return make_view(self, Recipe(kind, question, options, self.engine))

    def is_cached(self, question: Question) -> bool:
        return cache.recall(self.city, self.request_for(question)) is not None

    def in_background(
        self, name: str, work: Iterable[Request[Any] | Question], start: bool = True, heavy: bool = False
    ) -> Batch:
        """Its outcomes so far become this runner's. Work that takes minutes is `heavy`, as PyMC always is."""
        requests = dict.fromkeys(self.request_for(own) if isinstance(own, Question) else own for own in work)
        batch = Batch.named(name, self.city, tuple(requests), heavy)
        if start and batch.job is None:
            batch.start()
        self.outcomes.update(batch.outcomes)
        return batch

    def when_ready[Product](self, request: Request[Product], button: str = "") -> Product | None:
        """None until it is done, with its progress shown meanwhile. With a `button`, it is heavy and awaits a click."""
        batch = self.in_background(f"{request.title}-{request.engine}", [request], not button, bool(button))
        if batch.missing and batch.job is None:
            st.button(button, on_click=batch.start)
        elif button and isinstance(batch.outcomes.get(request), SpatialCrimeError):
            st.button("Try again", key=f"again-{batch.name}", on_click=batch.try_again)
        batch.show_progress(request.title)
        return None if batch.missing else self.need(request)

    def _work_out[Product](self, request: Request[Product]) -> Outcome[Product]:
        if (outcome := cache.recall(self.city, request)) is not None:
            return outcome
        if st.session_state.get(_CANCELED) == request:
            st.button("Fit it after all", on_click=st.session_state.pop, args=(_CANCELED,), key="resume-fit")
            return FitError("The fit was canceled. Change the question in the sidebar, or start it again.")
        work = Request.outcome if request.engine == FAST else _in_a_worker
        outcome = cache.remember(self.city, request, work(request, self.city, _ProgressBar(request)))
        st.session_state[_PLACE].empty()
        return outcome

    def _work_out_all(self, requests: list[Request[Any]]) -> None:
        if self._waits:
            self.outcomes.update({request: self._work_out(request) for request in requests})


def _in_a_worker(request: Request[Any], city: City, progress: Progress) -> Any:
    """PyMC can be stopped only with its process."""
    job = Job(visitor.identity(), city, [request])
    try:
        while job.running:
            progress(min(job.share, 1.0), job.waiting or job.stage)
            time.sleep(SECONDS_BETWEEN_UPDATES)
    finally:
        job.cancel()
    if job.failure:
        raise FitError(job.failure)
    return job.outcomes[request]


class _ProgressBar:
    """A click on any control stops the script at its next update of the bar, and so stops the work."""

    def __init__(self, request: Request[Any]) -> None:
        self.request, self.due = request, time.monotonic() + QUIET_SECONDS
        self.bar: st.delta_generator.DeltaGenerator | None = None

    def __call__(self, share: float, stage: str) -> None:
        if time.monotonic() < self.due:
            return
        if self.bar is None:
            box = st.session_state[_PLACE].container(horizontal=True, vertical_alignment="center")
            self.bar = box.empty()
            cancel = {_CANCELED: self.request}
            box.button("Cancel", key=f"cancel-{hash(self.request)}", on_click=st.session_state.update, args=(cancel,))
        self.bar.progress(share, f"{stage}: {self.request.title}")
        self.due = time.monotonic() + SECONDS_BETWEEN_UPDATES
