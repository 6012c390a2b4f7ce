"""The sidebar's "Narrow it": a filter by descriptive columns, hours and days, which can be saved as a crime group."""

from dataclasses import asdict, replace

import streamlit as st

from spatialcrime.city import catalog, groups
from spatialcrime.city.choices import as_group
from spatialcrime.city.city import City
from spatialcrime.city.filtering import NEEDS_IMPORT
from spatialcrime.filters import DAYS, FILTER_OPTIONS, Filter
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import filter_choices
from spatialcrime.text import clock
from spatialcrime.ui import address
from spatialcrime.ui.address import control_key
from spatialcrime.ui.widgets import text

_ANY = -1


def ask(city: City, question: Question, opening: Question) -> Question:
    """The question with its filter. Ready-made counts have none."""
    if city.incidents is None or not question.crimes:
        return question
    with st.container(gap="xxsmall"):
        tip = "Count only some incidents: by weapon, premises and the like, by hour, or by day of the week."
        with st.popover("Narrow it", icon=":material/filter_alt:", help=tip, width="stretch"), st.container(width=360):
            first = opening.selection.filter
            chosen = Filter(_where(city, question, first), _hours(city, first), _days(city, first))
            question = replace(question, **asdict(chosen))
            if question.selection.filter:
                _actions(city, question)
        if question.selection.filter:
            text.paragraph(f"Only {question.selection.filter.words}", "filter")
    return question


def _where(city: City, question: Question, first: Filter) -> tuple[str, ...]:
    if not (offered := filter_choices(city, question.crimes)):
        text.paragraph(NEEDS_IMPORT.format(city.name), "detail")
    conditions = []
    for heading, values in offered.items():
        key, linked = control_key(city, f"where-{heading}"), first.conditions.get(heading, [])
        # What is chosen stays on offer, even under a crime that has none of it.
        options = list(dict.fromkeys([*values, *linked, *st.session_state.get(key, [])]))
        tip = "The commonest come first. An incident counts if it has any of those chosen."
        chosen = st.multiselect(text.plain_label(heading), options, linked, key=key, help=tip, placeholder="Any")
        conditions += [f"{heading}={value}" for value in chosen]
    return tuple(sorted(conditions))


def _hours(city: City, first: Filter) -> str | None:
    def choose(label: str, usual: int, tip: str) -> int:
        options = [_ANY, *range(24)]
        names = {hour: "Any hour" if hour == _ANY else clock(hour) for hour in options} | {0: "Midnight", 12: "Noon"}
        position = options.index(usual % 24 if first.hours else _ANY)
        return st.selectbox(label, options, position, names.__getitem__, control_key(city, f"hours-{label}"), tip)

    with st.container(horizontal=True):
        start = choose("From hour", first.hour_range[0], "By the time at which an incident began.")
        end = choose("Until hour", first.hour_range[1], "It may be on the next day, as in 10 PM until 4 AM.")
    return None if max(start, 0) == max(end, 0) else f"{max(start, 0)}-{max(end, 0) or 24}"


def _days(city: City, first: Filter) -> tuple[str, ...]:
    tip = "Calendar days: 2 AM on Sunday belongs to Sunday."
    key = control_key(city, "days")
    return tuple(
        st.pills("Days", DAYS, selection_mode="multi", default=first.days, format_func=str.title, key=key, help=tip)
    )


def _actions(city: City, question: Question) -> None:
    st.button("Clear the filter", on_click=_ask_instead, args=(city, question.crimes), type="tertiary")
    if city.name in catalog.BUILT_IN:
        return
    with st.form(control_key(city, "save-filter"), border=False), text.plain_errors():
        tip = "It is then listed under Crime, and has a row on the CompStat sheet, for everyone who uses this city."
        name = st.text_input("Save it as a crime group", placeholder="Gun assault", help=tip)
        if st.form_submit_button("Save the group"):
            groups.check_unused(city, name)
            group = as_group(city, question.crimes, question.selection.filter)
            saved = catalog.save_city(groups.with_group(city, name, group))
            _ask_instead(city, tuple(saved.groups.keys() - city.groups.keys()))
            st.rerun()


def _ask_instead(city: City, crimes: tuple[str, ...]) -> None:
    """Starts every control over, on these crimes without a filter."""
    kept = {name: own for name, own in address.last_about(city.name).items() if name not in FILTER_OPTIONS}
    address.follow(city.name, kept | {"crime": list(crimes)})
