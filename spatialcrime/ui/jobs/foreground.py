"""Fitting the question that a page cannot be drawn without. A slow fit shows its progress and can be canceled."""

import time
from dataclasses import replace
from typing import Any

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.errors import FitError
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.runner import Request, Task, attempt, required
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.job import Job
from spatialcrime.ui.server import visitor

QUIET_SECONDS, SECONDS_BETWEEN_UPDATES = 0.7, 0.15
_PLACE, _CANCELED = "progress-place", "canceled-fit"


def reserve_place() -> None:
    """In every run, so that the elements after it keep their positions and the maps are not rebuilt."""
    st.session_state[_PLACE] = st.container(key="fitting").empty()


def answer(city: City, question: Question, engine: str = "fast") -> Answer:
    return _outcome(city, question, MODELS[question.model].name, engine)


def result[Product](city: City, task: Task[Product]) -> Product:
    return _outcome(city, task, task.name)


def has_canceled() -> bool:
    return _CANCELED in st.session_state


def _outcome(city: City, request: Request, name: str, engine: str = "fast") -> Any:
    if (outcome := cache.recall(city, request, engine)) is None:
        if st.session_state.get(_CANCELED) == (request, engine):
            st.button("Fit it after all", on_click=st.session_state.pop, args=(_CANCELED,), key="resume-fit")
            raise FitError("The fit was canceled. Change the question in the sidebar, or start it again.")
        fit = attempt if engine == "fast" else _in_a_worker
        outcome = cache.remember(city, request, fit(city, request, engine, _Progress((request, engine), name)), engine)
        st.session_state[_PLACE].empty()
    return required(outcome)


def _in_a_worker(city: City, request: Request, engine: str, progress: Progress) -> Any:
    """PyMC can be stopped only with its process."""
    job = Job(visitor.identity(), city, [request], engine)
    try:
        while job.running:
            progress(min(job.share, 1.0), job.waiting or job.stage)
            time.sleep(SECONDS_BETWEEN_UPDATES)
    finally:
        job.cancel()
    if job.failure:
        raise FitError(job.failure)
    return job.outcomes[request]


def border_only(city: City, question: Question) -> Answer:
    return answer(city, replace(question, neighbors="border"))


class _Progress:
    """A click on any control stops the script at its next update of the bar, and so stops the fit."""

    def __init__(self, request: tuple[Request, str], name: str) -> None:
        self.request, self.name, self.due = request, name, time.monotonic() + QUIET_SECONDS
        self.bar: st.delta_generator.DeltaGenerator | None = None

    def __call__(self, share: float, stage: str) -> None:
        if time.monotonic() < self.due:
            return
        if self.bar is None:
            box = st.session_state[_PLACE].container(horizontal=True, vertical_alignment="center")
            self.bar = box.empty()
            cancel = {_CANCELED: self.request}
            box.button("Cancel", key=f"cancel-{hash(self.request)}", on_click=st.session_state.update, args=(cancel,))
        self.bar.progress(share, f"{stage}: {self.name}")
        self.due = time.monotonic() + SECONDS_BETWEEN_UPDATES
