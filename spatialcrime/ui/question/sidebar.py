"""The shared sidebar: it holds the question, which the address mirrors."""

from dataclasses import replace
from datetime import date
from typing import Literal

import streamlit as st

from spatialcrime.city.catalog import city_names
from spatialcrime.city.choices import crime_choices, name_crimes
from spatialcrime.city.city import City
from spatialcrime.city.commuting import cutoff_stops
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, RULES, Neighbors, build_graph
from spatialcrime.errors import InputError, SpatialCrimeError
from spatialcrime.question import crimes
from spatialcrime.question.defaults import resolve_defaults
from spatialcrime.question.question import Question, Selection
from spatialcrime.text import period
from spatialcrime.ui import address
from spatialcrime.ui.address import control_key
from spatialcrime.ui.question import model_settings, narrowing, trend_controls
from spatialcrime.ui.widgets import text
from spatialcrime.views.ties import of_city as ties_of

BORDER_ONLY, OTHER_DATES = "Border only", "Other dates"
PAGE_CUTOFF = "cutoff"


def current(needs_crime: bool = False) -> tuple[City, Question]:
    """A page's city and question. One that is run without app.py, and so without its guard, gets nothing."""
    if "asked" not in st.session_state:
        st.stop()
    city, question = st.session_state["asked"]
    if needs_crime and not question.crimes:
        name_crimes(city, ())  # Explains a city that has none yet.
        raise InputError("Choose a crime in the sidebar.")
    return city, question


def choose_city() -> str:
    st.session_state.pop("asked", None)
    state, names = st.session_state, city_names()
    if (link := address.new_link()) is not None:
        wanted = link.get("city", names)[0]
        state["next-city"] = next((name for name in names if name.casefold() == wanted.casefold()), wanted)
        address.follow(state["next-city"], link)
    state["city"] = state.pop("next-city", state.get("city"))
    if state.get("city") not in names:
        text.paragraph(f'"{state.get("city")}" is not stored on this computer, so {names[0]} is shown.', "notice")
        state["city"] = names[0]
    return st.sidebar.selectbox("City", names, key="city", help="Add your own on the Cities page.")


def ask(city: City, for_trends: bool) -> None:
    """The usual period of a page `for_trends` is the whole record."""
    state, question = st.session_state, Question(city.name)
    if city.crime_types:
        if control_key(city, "crime") not in state:
            state["opening"] = _opening_question(city, address.last_about(city.name))
        opening = state["opening"]
        with st.sidebar:
            question = narrowing.ask(city, Question(city.name, _crimes(city, opening)), opening)
            start, end = _period(city, question.selection, opening, for_trends)
            question = replace(question, start=start, end=end, neighbors=str(_neighbors(city, opening)))
            question = trend_controls.carried(city, model_settings.ask(city, question, opening), opening)
    address.show(question)
    state["asked"] = city, question


def switch_to(name: str) -> None:
    """Chooses the city from the next run on."""
    st.session_state["next-city"] = name


def _opening_question(city: City, link: dict[str, list[str]]) -> Question:
    try:
        asked = Question.from_parameters(link)
        build_graph(city, Neighbors.parse(asked.neighbors))
        return replace(resolve_defaults(city, asked), family=asked.family)
    except SpatialCrimeError as error:
        text.paragraph(f"This link could not be followed, so the usual settings are shown. {error}", "notice")
        return replace(resolve_defaults(city, Question(city.name)), family="auto")


def _crimes(city: City, opening: Question) -> tuple[str, ...]:
    return tuple(
        st.multiselect(
            "Crime",
            list(crime_choices(city)),
            opening.crimes,
            key=control_key(city, "crime"),
            placeholder="Choose a crime",
            help="Groups come first, then the department’s own offense names. Choose several to combine them.",
        )
    )


def _period(city: City, chosen: Selection, opening: Question, for_trends: bool) -> tuple[date | None, date | None]:
    try:
        spans = crimes.shared_spans(city, chosen) if chosen.crimes else ()
        dated = bool(chosen.crimes) and crimes.has_dates(city, chosen.crimes)
    except SpatialCrimeError:
        # The page explains why these types cannot be combined.
        spans, dated = (), False
    if not dated:
        st.selectbox(
            "Period",
            [period(spans).capitalize()],
            disabled=True,
            help="These counts cannot be split by date.",
        )
        return None, None

    presets = crimes.period_choices(spans)
    linked = (opening.start, opening.end)
    labels = [*presets, OTHER_DATES]
    state, kept = st.session_state, control_key(city, "period")
    state.setdefault(kept, next((label for label, dates in presets.items() if dates == linked), OTHER_DATES))
    # A list does not redraw its chosen label, so each wording has a list of its own.
    key = f"{kept}-{for_trends}"
    state[key] = state[kept] if state[kept] in labels else labels[0]
    label = st.selectbox(
        "Period",
        labels,
        format_func=lambda label: "The whole record" if for_trends and label == labels[0] else label,
        key=key,
        on_change=lambda: state.update({kept: state[key]}),
        help=f"The record covers {period(spans)}.",
    )
    if label != state[kept]:
        text.notices([f"This crime has no record for {state[kept]}, so the period has moved."])
    if label != OTHER_DATES:
        return presets[label]
    start, end = (
        (opening.start or spans[0][0], opening.end or spans[-1][1]) if any(linked) else crimes.last_twelve_months(spans)
    )
    return _date(city, "From", start), _date(city, "To", end)


def _date(city: City, label: str, value: date) -> date:
    earliest, latest = date(1800, 1, 1), date(2199, 12, 31)
    value = min(max(value, earliest), latest)
    return st.date_input(
        label,
        value,
        earliest,
        latest,
        control_key(city, label),
        "This day is included.",
        format="MM/DD/YYYY",
        persist_state="session",
    )


def _neighbors(city: City, opening: Question) -> Neighbors:
    """The rule and the slider move each other: any cutoff means commuting, and its last stop means border."""
    state, rule_key, cutoff_key = st.session_state, control_key(city, "rule"), control_key(city, "cutoff")
    ties, linked = ties_of(city), Neighbors.parse(opening.neighbors)
    rules = [rule for rule in RULES if ties is not None or rule != "commuting"]

    def follow_rule() -> None:
        state[cutoff_key] = str(DEFAULT_CUTOFF) if state[rule_key] == "commuting" else BORDER_ONLY
        address.reset(city, PAGE_CUTOFF)

    def follow_slider() -> None:
        state[rule_key] = "border" if state[cutoff_key] == BORDER_ONLY else "commuting"
        address.reset(city, PAGE_CUTOFF)

    # As defaults, not through the session's state, which a control misses if the browser loads it after a rerun.
    rule = st.radio(
        "Neighbors",
        rules,
        rules.index(linked.rule),
        format_func=RULES.__getitem__,
        key=rule_key,
        on_change=follow_rule,
        help="Each area’s estimate borrows from its neighbors: the areas that it touches, those plus the areas that "
        "it exchanges commuters with, or the areas whose centers are close to its own.",
    )
    if ties is None:
        st.caption(
            "This city has no commuting data, so there is no cutoff to move. It can be added on the Cities page."
        )
        return Neighbors(rule)
    cutoff = st.select_slider(
        "Commuting cutoff",
        [*map(str, _stops(city, linked)), BORDER_ONLY],
        BORDER_ONLY if linked.cutoff is None else str(linked.cutoff),
        key=cutoff_key,
        on_change=follow_slider,
        help="Two areas become neighbors when more than this many people commute from one to the other. "
        "A lower cutoff makes more ties.",
    )
    return Neighbors(rule, int(cutoff) if rule == "commuting" else None)


def cutoff_slider(city: City, question: Question) -> tuple[int, list[int]]:
    """A page's own cutoff, and all on offer. It follows the sidebar's, and never moves it."""
    asked = Neighbors.parse(question.neighbors).cutoff
    stops = _stops(city, Neighbors.parse(st.session_state["opening"].neighbors))
    label = "Tie two areas when more than this many people commute from one to the other"
    tip = "A lower cutoff makes more ties. Only this page’s maps follow it; the verdict is tested at one fixed cutoff."
    link = address.linked(city, PAGE_CUTOFF, stops, DEFAULT_CUTOFF if asked is None else asked)
    return st.select_slider(label, stops, link.value, help=tip, **link.control), stops


def adopt_button(label: str, city: City, question: Question, is_advised: bool = True) -> None:
    """Sets the sidebar to this model and these neighbors, and opens the Risk map."""
    neighbors = Neighbors.parse(question.neighbors)
    controls = model_settings.controls_for(question) | {
        "rule": neighbors.rule,
        "cutoff": BORDER_ONLY if neighbors.cutoff is None else str(neighbors.cutoff),
    }
    values = {control_key(city, control): value for control, value in controls.items()}
    tip = "Changes the sidebar’s settings, and opens the Risk map."
    kind: Literal["primary", "secondary"] = "primary" if is_advised else "secondary"
    if st.button(label, None, tip, st.session_state.update, (values,), type=kind, icon=":material/map:"):
        st.switch_page("pages/risk_map.py")


def _stops(city: City, linked: Neighbors) -> list[int]:
    return sorted({*cutoff_stops(ties_of(city)), DEFAULT_CUTOFF if linked.cutoff is None else linked.cutoff})
