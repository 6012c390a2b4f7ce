"""Add, check, update or remove a city."""

import streamlit as st

from spatialcrime.city.catalog import BUILT_IN
from spatialcrime.importing.cities import with_exclusions
from spatialcrime.ui.city_forms import check_panel, city_actions, group_editor, import_form
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import text
from spatialcrime.views.city import summary

GROUPS, UPDATE, EXPORT, ADD = "Crime groups", "Update", "Export or remove", "Add a city"
city, _ = sidebar.current()
editable, top = city.name not in BUILT_IN, st.container(key="top")
city_actions.show_outcome()

views = [city_actions.CHECK, GROUPS, UPDATE, EXPORT, ADD]
st.session_state.setdefault(city_actions.VIEW, city_actions.CHECK)
tip = "All but the last are about the city that is chosen in the sidebar."
view = st.segmented_control("View", views, required=True, key=city_actions.VIEW, help=tip)
with top:
    if view == ADD:
        text.headline("Add a city", "It needs areas and incidents. Nothing is stored until you have checked it.", False)
    else:
        text.headline(city.name, summary.tally_sentence(city), city.simulated)


def exclude(points: list[str]) -> None:
    with st.spinner("Counting again"):
        counted = with_exclusions(city, points)
    city_actions.save(counted, "The incidents were counted again.")


# First, so that an error in another view cannot keep them from being drawn.
import_form.add(view == ADD)
if editable:
    import_form.update(city, view == UPDATE)
if view == GROUPS:
    group_editor.show(city, editable)
elif view == EXPORT:
    city_actions.export_and_remove(city, editable)
elif view == city_actions.CHECK:
    check_panel.show(city, exclude if editable else None)
elif view == UPDATE and not editable:
    st.caption("A built-in city cannot be changed. Choose Add a city to bring in your own.")
