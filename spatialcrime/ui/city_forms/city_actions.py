"""Storing, exporting and removing a city from a page."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from html import escape

import streamlit as st

from spatialcrime.city import catalog
from spatialcrime.city.city import City
from spatialcrime.importing.archive import file_name, write_archive
from spatialcrime.importing.downloads.web import StatusCallback
from spatialcrime.text import joined
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import exports, text
from spatialcrime.views.city import sensitive

VIEW, REVIEW, CHECK = "cities-view", "cities-review", "Data check"
_MESSAGE = "cities-message"
_TO_TOP = """<script>document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)</script>"""


def save(city: City, message: str, show_check: bool = False) -> None:
    """Stores the city, makes it the chosen one, and starts the page over."""
    with st.spinner("Storing the city"):
        sidebar.switch_to(catalog.save_city(city).name)
    st.session_state[_MESSAGE] = (message, show_check)
    st.session_state.pop(REVIEW, None)
    st.rerun()


def show_outcome() -> None:
    """Shows what the last action did. It may change the view, so it comes before that control."""
    with st.container():
        if outcome := st.session_state.pop(_MESSAGE, None):
            text.paragraph(outcome[0], "success")
            st.html(_TO_TOP, unsafe_allow_javascript=True)
            st.session_state.update({VIEW: CHECK} if outcome[1] else {})


@contextmanager
def working() -> Iterator[StatusCallback]:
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
    exported = {
        "Full backup": (True, "To keep, or to move to another computer of your own.", sensitive.ABOUT_BACKUP),
        "Copy for sharing": (False, "To hand to someone else.", sensitive.about_copy(city)),
    }
    for column, (name, (is_backup, *about)) in zip(st.columns(2, gap="large"), exported.items(), strict=True):
        with column, st.container(border=True, height="stretch"):
            st.subheader(name, anchor=False)
            text.paragraph(" ".join(about))
            content = partial(_archive, city, is_backup)
            if is_backup or sensitive.has_ordinary(city):
                exports.download_file(
                    f"the {name.lower()}", file_name(city.name, is_backup), content, with_sensitive=is_backup
                )
    st.caption("Either one is opened under Add a city, and needs no internet.")
    if editable:
        st.subheader("Remove", anchor=False)
        if st.button("Remove this city", icon=":material/delete:", help="You are asked to confirm first."):
            _confirm_removal(city.name)


def _archive(city: City, is_backup: bool) -> bytes:
    write_archive(city, file := io.BytesIO(), is_backup)
    return file.getvalue()


@st.dialog("Remove this city?")
def _confirm_removal(name: str) -> None:
    text.paragraph(f"{name} will be deleted, with {joined(catalog.contents(name))}. Only a full backup can undo that.")
    with st.container(horizontal=True):
        if st.button("Remove it", type="primary"):
            catalog.remove_city(name)
            sidebar.switch_to(catalog.city_names()[0])
            st.session_state[_MESSAGE] = (f"Removed {name}.", True)
            st.rerun()
        if st.button("Keep it"):
            st.rerun()
