"""Storing, exporting and removing a city from a page."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from spatialcrime.cities import catalog
from spatialcrime.cities.archive import SUFFIX, write_archive
from spatialcrime.cities.city import City
from spatialcrime.cities.store import folder_name
from spatialcrime.downloads.web import Report
from spatialcrime.ui import exports, sidebar, text

VIEW, REVIEW, CHECK = "cities-view", "cities-review", "Data check"
_MESSAGE = "cities-message"
_TO_TOP = """<script>document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)</script>"""


def save(city: City, message: str, show_check: bool = False) -> None:
    """Then it is the chosen city, and the page starts over."""
    with st.spinner("Storing the city"):
        sidebar.switch_to(catalog.save_city(city).name)
    st.session_state[_MESSAGE] = (message, show_check)
    st.session_state.pop(REVIEW, None)
    st.rerun()


def show_outcome() -> None:
    """Call it before the views are drawn."""
    with st.container():
        if outcome := st.session_state.pop(_MESSAGE, None):
            text.paragraph(outcome[0], "success")
            st.html(_TO_TOP, unsafe_allow_javascript=True)
            st.session_state.update({VIEW: CHECK} if outcome[1] else {})


@contextmanager
def working() -> Iterator[Report]:
    """Any click stops the work at its next report. What was downloaded in full is kept."""
    place = st.empty()
    try:
        with place.container(horizontal=True, vertical_alignment="center"):
            line = st.empty()
            st.button("Cancel", key="cancel-work")
        yield lambda doing: line.html(f'<p class="sc-working" role="status">{escape(doing)}</p>')
    finally:
        place.empty()


def export_and_remove(city: City, editable: bool) -> None:
    st.subheader("Export", anchor=False)
    st.caption("One file with everything, to add on another computer. That one needs no internet.")
    with_sensitive = st.checkbox("Include sensitive records", help="The file is not encrypted, and holds exact counts.")

    def content() -> bytes:
        write_archive(city, file := io.BytesIO(), with_sensitive)
        return file.getvalue()

    file_name = folder_name(city.name).rpartition("-")[0] + SUFFIX
    exports.download_file("the city", file_name, content, with_sensitive=with_sensitive)
    if editable:
        st.subheader("Remove", anchor=False)
        if st.button("Remove this city", icon=":material/delete:", help="You are asked to confirm first."):
            _confirm_removal(city.name)


@st.dialog("Remove this city?")
def _confirm_removal(name: str) -> None:
    text.paragraph(f"{name} will be deleted, with its groups, settings and pinned views. This cannot be undone.")
    with st.container(horizontal=True):
        if st.button("Remove it", type="primary"):
            catalog.remove_city(name)
            sidebar.switch_to(catalog.city_names()[0])
            st.session_state[_MESSAGE] = (f"Removed {name}.", True)
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
