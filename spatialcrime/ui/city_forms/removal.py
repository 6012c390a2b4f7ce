"""Removing a city, from the Cities page or from any page that cannot open it."""

import streamlit as st

from spatialcrime.city import catalog
from spatialcrime.text import joined
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import text

MESSAGE = "cities-message"


def offer(name: str) -> None:
    if st.button("Remove this city", icon=":material/delete:", help="You are asked to confirm first."):
        _confirm(name)


@st.dialog("Remove this city?")
def _confirm(name: str) -> None:
    with text.plain_errors():
        text.paragraph(
            f"{name} will be deleted, with {joined(catalog.contents(name))}. Only a full backup can undo that."
        )
        with st.container(horizontal=True):
            if st.button("Remove it", type="primary"):
                catalog.remove_city(name)
                sidebar.switch_to(catalog.city_names()[0])
                st.session_state[MESSAGE] = (f"Removed {name}.", True)
                st.rerun()
            if st.button("Keep it"):
                st.rerun()
