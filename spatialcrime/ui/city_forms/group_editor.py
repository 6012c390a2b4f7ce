"""Editing a city's crime groups and sensitive types."""

from dataclasses import replace

import streamlit as st

from spatialcrime.city import groups
from spatialcrime.city.choices import city_totals
from spatialcrime.city.city import ALSO, ONLY, City, Group
from spatialcrime.ui.address import control_key
from spatialcrime.ui.city_forms import city_actions, sensitive_review
from spatialcrime.ui.widgets import text
from spatialcrime.views.city import sensitive, summary

_FLAGGED = {
    "": "Count them like any other",
    ONLY: "Only flagged incidents of these types",
    ALSO: "Add flagged incidents of every type",
}


def show(city: City, editable: bool) -> None:
    sections = {
        "Groups": (lambda city: text.table(summary.group_table(city)), _group_form),
        "Sensitive records": (sensitive_review.listing, _sensitive_form),
    }
    for heading, (table, form) in sections.items():
        st.subheader(heading, anchor=False)
        table_column, form_column = st.columns([62, 38], gap="large")
        with table_column:
            table(city)
        if editable:
            with form_column, st.container(border=True), text.plain_errors():
                form(city)
    if not editable:
        st.caption("A built-in city cannot be changed.")


def _group_form(city: City) -> None:
    suggested = groups.suggested_groups(city)
    names = ["", *dict.fromkeys([*city.groups, *suggested])]
    tip = "A group is several crime types that can be chosen as one."
    editing = st.selectbox(
        "Group to edit", names, format_func=lambda name: name or "A new group", key=control_key(city, "group"), help=tip
    )
    group = city.groups.get(editing) or Group(tuple(sorted(suggested.get(editing, ()))))

    def key(field: str) -> str:
        return control_key(city, f"group-{field}-{editing}")

    name = editing or st.text_input(
        "Its name", key=key("name"), placeholder="Violent crime", help="As it will be listed under Crime."
    )
    tip = "Types that later exports add to these groups join yours too."
    kinds = st.multiselect(
        "Whole groups in it", list(suggested), [k for k in group.kinds if k in suggested], key=key("kinds"), help=tip
    )
    types = st.multiselect(
        "Single types in it",
        list(city.crime_types),
        [t for t in group.types if t in city.crime_types],
        key=key("types"),
        help="The department’s own offense names.",
    )
    if group.filter:
        text.paragraph(f"Only {group.filter}. Another filter is saved from the sidebar’s “Narrow it”.", "detail")
    flagged = ""
    if city_totals(city)["flagged"].any():
        tip = "Those marked in a column such as Domestic. They are sensitive."
        position = list(_FLAGGED).index(group.flagged)
        flagged = st.radio("Flagged incidents", list(_FLAGGED), position, _FLAGGED.__getitem__, key("flagged"), tip)
    with st.container(horizontal=True):
        if st.button("Save the group", type="primary", help="For everyone who uses this city."):
            if not editing:
                groups.check_unused(city, name)
            city_actions.save(
                groups.with_group(city, name, Group(tuple(types), tuple(kinds), flagged, group.filter)),
                f"Saved {name}.",
            )
        undo = "Restore the suggested group" if editing in suggested else "Delete it"
        if editing in city.groups and st.button(undo, help="Deletes your version of the group, and no incident."):
            city_actions.save(groups.with_group(city, editing, None), f"Your version of {editing} is deleted.")


def _sensitive_form(city: City) -> None:
    chosen = sensitive_review.choose_types(city, control_key(city, "sensitive"))
    is_settled = set(chosen) == set(city.sensitive_types) and not sensitive.unrecognized(city)
    if st.button("Save the sensitive types", help="For everyone who uses this city.", disabled=is_settled):
        mapping = {name: value for name, value in city.mapping.items() if name != "sensitive"} | {groups.CHECKED: True}
        city_actions.save(groups.with_sensitive(replace(city, mapping=mapping), chosen), "Saved the sensitive types.")
