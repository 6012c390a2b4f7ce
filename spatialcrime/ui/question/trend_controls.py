"""The controls for trends. They sit on the Hot and cold spots page, and the sidebar's question carries their values."""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.spots.classes import AGAINST, CITY, Spots
from spatialcrime.city.city import City
from spatialcrime.engine.models.over_time import GROWTH_MODELS
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question import crimes
from spatialcrime.question.panel import periods_of, units_of
from spatialcrime.question.question import Question
from spatialcrime.ui.address import control_key, linked
from spatialcrime.ui.widgets.controls import choose_linked

_ALL = "All periods"
_DEFINITIONS = (
    "A **hot spot** is over 95% likely to be above the city’s rate, and as likely to be gaining on the city. A **cold "
    "spot** is below on both. Ordinary swings from one period to the next are allowed for. Splitting by quarter or "
    "month follows a short record more closely, and takes longer."
)


def carried(city: City, question: Question, opening: Question) -> Question:
    """The question with the values last chosen on the page, or else the link's."""
    chosen = st.session_state.setdefault(control_key(city, "trend"), {"by": opening.by, "growth": opening.growth})
    return replace(
        question, by=chosen["by"] if chosen["by"] in units_of(city, question) else None, growth=chosen["growth"]
    )


def has_trend(city: City, question: Question) -> bool:
    return _unit(city, question) is not None


def show(city: City, question: Question) -> str:
    """Returns what growth is measured against."""
    if not crimes.has_dates(city, question.crimes):
        return CITY
    state, chosen = st.session_state, st.session_state[control_key(city, "trend")]
    state["trend-by"], state["trend-growth"] = question.by or _unit(city, question), question.growth

    def keep(name: str) -> None:
        chosen[name] = state[f"trend-{name}"]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Split the record",
            units_of(city, question),
            format_func="By {}".format,
            key="trend-by",
            on_change=keep,
            args=("by",),
            help="The periods that trends are measured over. Shorter ones suit a short record, and take longer to fit.",
        )
        with (
            st.popover("Definitions", type="tertiary", help="What a hot spot is, and how growth is measured"),
            st.container(width=320),
        ):
            st.markdown(_DEFINITIONS)
            tip = "Against no change, most areas just repeat the city’s own rise or fall."
            against = choose_linked(city, "growth-against", "Measure growth against", AGAINST, CITY, tip)
            st.selectbox(
                "An area’s trend follows its neighbors’",
                list(GROWTH_MODELS),
                format_func=GROWTH_MODELS.__getitem__,
                key="trend-growth",
                on_change=keep,
                args=("growth",),
                help="Borrowing from neighbors finds a rise across a district that no one area shows clearly.",
            )
    return against


def period_slider(city: City, spots: Spots) -> str | None:
    options = [_ALL, *spots.periods.labels]
    link = linked(city, "step", options, _ALL)
    tip = "One period’s relative risk: the area’s trend, moved toward its count in that period."
    label = st.columns(2)[0].select_slider("Step through the periods", options, link.value, help=tip, **link.control)
    return None if label == _ALL else label


def _unit(city: City, question: Question) -> str | None:
    try:
        return periods_of(city, question).by
    except SpatialCrimeError:
        return None
