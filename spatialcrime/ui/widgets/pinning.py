"""A view's headline, and the control that pins it."""

from dataclasses import replace
from functools import partial

import streamlit as st

from spatialcrime.briefing import pins, report
from spatialcrime.city.city import City
from spatialcrime.ui.address import control_key
from spatialcrime.ui.widgets import text
from spatialcrime.ui.widgets.exports import download_file
from spatialcrime.ui.widgets.map_widget import screen_bounds
from spatialcrime.views.view import View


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
    tip = "Keep this view for a briefing" + (", or save its map as a picture" if shown.maps else "")
    if shown.unfinished:
        tip = "Available once the models are fitted"
    key = f"pin-{shown.recipe.kind}"
    if shown.maps:
        shown = shown.zoomed(screen_bounds(control_key(city, f"zoom-{shown.recipe.kind}"), shown.maps))
    popover = st.popover("Pin", type="tertiary", icon=":material/keep:", help=tip, disabled=shown.unfinished, key=key)
    with popover, st.container(width=340), text.plain_errors():
        # Words are for one view, and not for the next that the page shows.
        subject = shown.source, *(value for value in shown.recipe.options.values() if isinstance(value, str))
        if worded := ask_words(shown, f"{key}-form-{hash(subject)}", "Pin to the briefing"):
            place = pins.add(city, worded)
            text.paragraph(f"Pinned. It is number {place} on the Briefing page.", "success")
        map_downloads(city, shown)


def ask_words(shown: View, key: str, action: str) -> View | None:
    """The view under its new title and note, once they are submitted."""
    with st.form(key, border=False):
        title = st.text_input(
            "Title", shown.title, pins.LONGEST_TITLE, f"{key}-title", help="It stands above the finding."
        )
        note = st.text_area(
            "Note",
            shown.note,
            max_chars=pins.LONGEST_NOTE,
            key=f"{key}-note",
            placeholder="What should the room take from this?",
            help="Shown under the finding, in the presentation and in handouts.",
        )
        if st.form_submit_button(action, type="primary"):
            return replace(shown, title=title.strip() or shown.title, note=" ".join(note.split()))
    return None


def map_downloads(city: City, shown: View) -> None:
    with st.container(horizontal=True):
        for number, title in enumerate(shown.maps, 1):
            name = f"{shown.recipe.kind} map" + (f" {number}" if len(shown.maps) > 1 else "")
            file = report.file_name(city.name, *shown.recipe.question.crimes[:1], name, suffix=".png")
            download_file(f"{name} (PNG)", file, partial(report.render_map, shown, title), views=[shown.dated_source])
