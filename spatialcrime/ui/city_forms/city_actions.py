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
from spatialcrime.ui.city_forms import removal
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import exports, text
from spatialcrime.views.city import sensitive

VIEW, CHECK = "cities-view", "Data check"
_TO_TOP = """<script>document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)</script>"""


def form_key(form: str) -> str:
    """What the form's controls are named after."""
    return f"{form}-{st.session_state.get(f'saves-{form}', 0)}"


def save(city: City, message: str, show_check: bool = False, form: str = "") -> None:
    """Stores the city, makes it the chosen one, and starts the page over, with that `form` blank again."""
    with st.spinner("Storing the city"):
        sidebar.switch_to(catalog.save_city(city).name)
    st.session_state[removal.MESSAGE] = (message, show_check)
    st.session_state[f"saves-{form}"] = st.session_state.get(f"saves-{form}", 0) + 1
    st.rerun()


def show_outcome() -> None:
    """Shows what the last action did. It may change the view, so it comes before that control."""
    with st.container():
        if outcome := st.session_state.pop(removal.MESSAGE, None):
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
        removal.offer(city.name)


def _archive(city: City, is_backup: bool) -> bytes:
    write_archive(city, file := io.BytesIO(), is_backup)
    return file.getvalue()
