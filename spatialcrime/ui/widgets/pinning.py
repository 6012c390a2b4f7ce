"""A page's views, and the control that pins one. `briefing/view.py` says how a page joins."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins, report
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city.city import City
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.runner import Request, Task, Work, engine_for
from spatialcrime.ui.jobs import cache, foreground
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.exports import download_file
from spatialcrime.views.view import Recipe, View


def view(city: City, kind: str, question: Question, so_far: Mapping[Any, Any] | None = None, **options: Any) -> View:
    """`so_far` has the outcomes of the page's background fits. Others that the view needs are fitted now."""
    is_sampled = isinstance(found := (so_far or {}).get(question), Answer) and found.fit.engine == "pymc"
    return make_view(work(city, so_far), Recipe(kind, question, options, "pymc" if is_sampled else "fast"))


def work(city: City, so_far: Mapping[Any, Any] | None = None) -> Work:
    return Work(city, partial(_fit, city, "fast"), so_far or {})


def patient_work(city: City, engine: str = "fast") -> Work:
    """Waits for every fit, those that a page would leave to the background too."""
    return Work(city, partial(_fit, city, engine))


def standard(city: City, question: Question) -> Handout:
    """Kept, since every click on the Briefing page would lay out all its views again. Views carry the day."""
    key = "standard briefing", date.today(), question
    handout = cache.recall(city, key) or standard_briefing(patient_work(city), question)
    # One that lacks a canceled part is nobody else's.
    return handout if foreground.has_canceled() else cache.remember(city, key, handout)


def headline(city: City, shown: View) -> None:
    """The top of a page."""
    with st.container(horizontal=True, wrap=False):
        text.headline(shown.headline, shown.provenance, shown.simulated, shown.source)
        button(city, shown)
    text.notices(shown.warnings)


def button(city: City, shown: View) -> None:
    """One per kind of view on a page. Put it in a `text.section`."""
    with st.container(width=80, horizontal_alignment="right"):
        _popover(city, shown)


@st.fragment
def _popover(city: City, shown: View) -> None:
    tip = (
        "Available once the models are fitted"
        if shown.unfinished
        else "Keep this view for a briefing" + ", or save its map as a picture" * bool(shown.maps)
    )
    key = f"pin-{shown.recipe.kind}"
    popover = st.popover("Pin", type="tertiary", icon=":material/keep:", help=tip, disabled=shown.unfinished, key=key)
    with popover, st.container(width=340), text.plain_errors():
        if worded := ask_words(shown, f"{key}-form", "Pin to the briefing"):
            place = pins.add(city, worded)
            text.paragraph(f"Pinned. It is number {place} on the Briefing page.", "success")
        map_downloads(city, shown)


def ask_words(shown: View, key: str, action: str) -> View | None:
    """The view under its new title and note, once they are submitted."""
    with st.form(key, border=False):
        title = st.text_input("Title", shown.title, pins.LONGEST_TITLE, help="It stands above the finding.")
        note = st.text_area(
            "Note",
            shown.note,
            max_chars=pins.LONGEST_NOTE,
            placeholder="What should the room take from this?",
            help="Shown under the finding, in the presentation and in handouts.",
        )
        if st.form_submit_button(action, type="primary"):
            return replace(shown, title=title.strip() or shown.title, note=" ".join(note.split()))
    return None


def map_downloads(city: City, shown: View) -> None:
    with st.container(horizontal=True):
        for number, title in enumerate(shown.maps, 1):
            name = f"{shown.recipe.kind} map" + f" {number}" * (len(shown.maps) > 1)
            file = report.file_name(city.name, *shown.recipe.question.crimes[:1], name, suffix=".png")
            download_file(f"{name} (PNG)", file, partial(report.render_map, shown, title), views=[shown.dated_source])


def _fit(city: City, engine: str, request: Request) -> Any:
    try:
        if isinstance(request, Task):
            return foreground.result(city, request)
        return foreground.answer(city, request, engine_for(request, engine))
    except SpatialCrimeError as error:
        return error
