"""Presentation mode: one view at a time, on the whole screen."""

from collections.abc import Sequence

import streamlit as st

from spatialcrime.analyses.kinds import kind_named
from spatialcrime.briefing import layout
from spatialcrime.briefing.what_if import what_if
from spatialcrime.city.city import City
from spatialcrime.city.commuting import cutoff_stops
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, Neighbors
from spatialcrime.paths import ASSETS
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import view_panel
from spatialcrime.ui.widgets import text
from spatialcrime.views import ties
from spatialcrime.views.view import View

_SLIDE, _BORDER_ONLY = "slide", "Border only"


def is_on() -> bool:
    return _SLIDE in st.session_state


def go_to(slide: int) -> None:
    st.session_state[_SLIDE] = slide


def leave() -> None:
    st.session_state.pop(_SLIDE, None)


def show(city: City, views: Sequence[View]) -> None:
    st.html(ASSETS / "presentation.css")
    slides = [(number, row) for number, view in enumerate(views) for row in range(len(layout.rows_of(view)) or 1)]
    slide = min(st.session_state[_SLIDE], len(slides) - 1)
    number, row = slides[slide]
    view = kept = views[number]
    with st.container(key="remote", horizontal=True, vertical_alignment="center", wrap=False):
        st.button("Previous", "slide-previous", on_click=go_to, args=(slide - 1,), disabled=not slide)
        st.button("Next", "slide-next", on_click=go_to, args=(slide + 1,), disabled=slide == len(slides) - 1)
        st.text(f"{slide + 1} of {len(slides)}")
        with st.container(horizontal_alignment="center"):
            usual, cutoff = _cutoff_slider(city, view, number)
        st.button("Exit", "slide-exit", on_click=leave, type="tertiary")
    text.script("presentation")

    with st.container(key="slide"):
        with st.container(), text.plain_errors():
            if cutoff != usual:
                view = what_if(PageRunner(city, waits=True), view, cutoff)
        text.paragraph(view.title + ("" if view is kept else " · What if? Recalculated from today’s data"), "kicker")
        text.headline(view.headline, view.provenance, view.simulated)
        view_panel.show_slide(view, row)


def _cutoff_slider(city: City, view: View, number: int) -> tuple[int | None, int | None]:
    """The view's own cutoff, and the chosen one. None is no ties."""
    kind, commuting = kind_named(view.recipe.kind), ties.of_city(city)
    if kind is None or not kind.has_slider or commuting is None:
        return None, None
    neighbors = Neighbors.parse(view.recipe.question.neighbors)
    own = DEFAULT_CUTOFF if neighbors.cutoff is None and kind.needs_ties else neighbors.cutoff
    stops = sorted({*cutoff_stops(commuting), *([] if own is None else [own])})
    no_ties = "No ties" if neighbors.rule == "soi" else _BORDER_ONLY
    chosen = st.select_slider(
        "Commuting cutoff",
        [*map(str, stops), *([] if kind.needs_ties else [no_ties])],
        no_ties if own is None else str(own),
        key=f"slide-cutoff-{number}",
        help="Refits the model with areas tied when more than this many people commute from one to the other. "
        "The briefing itself does not change.",
    )
    return own, None if chosen == no_ties else int(chosen)
