"""Fitting the question that a page cannot be drawn without. A slow fit shows its progress and can be canceled."""

import time
from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import City
from spatialcrime.errors import FitError
from spatialcrime.models.catalog import MODELS
from spatialcrime.present.answer import Answer, attempt, required
from spatialcrime.ui import cache

QUIET_SECONDS, SECONDS_BETWEEN_UPDATES = 0.7, 0.15
_PLACE, _CANCELED = "progress-place", "canceled-fit"


def reserve_place() -> None:
    """In every run, so that the elements after it keep their positions and the maps are not rebuilt."""
    st.session_state[_PLACE] = st.container(key="fitting").empty()


def answer(city: City, question: Question) -> Answer:
    if (outcome := cache.recall(city, question)) is None:
        if st.session_state.get(_CANCELED) == question:
            st.button("Fit it after all", on_click=st.session_state.pop, args=(_CANCELED,), key="resume-fit")
            raise FitError("The fit was canceled. Change the question in the sidebar, or start it again.")
        progress = _Progress(question)
        outcome = cache.remember(city, question, attempt(city, question, progress=progress))
        st.session_state[_PLACE].empty()
    return required(outcome)


def border_only(city: City, question: Question) -> Answer:
    return answer(city, replace(question, neighbors="border"))


class _Progress:
    """A click on any control stops the script at its next update of the bar, and so stops the fit."""

    def __init__(self, question: Question) -> None:
        self.question, self.due = question, time.monotonic() + QUIET_SECONDS
        self.bar: st.delta_generator.DeltaGenerator | None = None

    def __call__(self, share: float, stage: str) -> None:
        if time.monotonic() < self.due:
            return
        if self.bar is None:
            box = st.session_state[_PLACE].container(horizontal=True, vertical_alignment="center")
            self.bar = box.empty()
            cancel = {_CANCELED: self.question}
            box.button("Cancel", key=f"cancel-{hash(self.question)}", on_click=st.session_state.update, args=(cancel,))
        self.bar.progress(share, f"{stage}: {MODELS[self.question.model].name}")
        self.due = time.monotonic() + SECONDS_BETWEEN_UPDATES
