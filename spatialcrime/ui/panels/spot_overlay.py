"""Hot and cold spots on the Risk map. They are fitted after the page is drawn, so the map never waits for them."""

from dataclasses import replace
from typing import Any

import streamlit as st

from spatialcrime.analyses.spots.classes import spots_task
from spatialcrime.city.city import City
from spatialcrime.question.question import Question
from spatialcrime.ui.jobs import cache, foreground
from spatialcrime.ui.widgets import text

_LAST = "last-spots"


def so_far(city: City, question: Question) -> dict[Any, Any]:
    """While only the neighbors have changed, the last spots stay up, so that the map does not flash."""
    subject, task = (city.fingerprint, replace(question, neighbors="")), spots_task(question)
    if (outcome := cache.recall(city, task)) is not None:
        st.session_state[_LAST] = {subject: outcome}
    last = st.session_state.get(_LAST, {})
    return {task: last[subject]} if subject in last else {}


def is_current(city: City, question: Question) -> bool:
    return cache.recall(city, spots_task(question)) is not None


def catch_up(city: City, question: Question, was_current: bool) -> None:
    """Call it last."""
    with text.plain_errors():
        try:
            foreground.result(city, spots_task(question))
        finally:
            if not was_current and is_current(city, question):
                st.rerun()
