"""The address bar. It holds every choice that changes an answer, so a link shows the same to all, and Back undoes.

The sidebar's question is there under the command line's names, and each page's controls under their own.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from spatialcrime.city.city import City
from spatialcrime.question.question import FIELDS, Question

type Parameters = dict[str, list[str]]
_QUESTION_NAMES = {option.name for option in FIELDS.values()}
_BY_CITY, _SHOWN, _FOLLOWED = "address-by-city", "address-shown", "addresses-followed"


def new_link() -> Parameters | None:
    """The address that the visitor has just opened, or gone back or forward to. A change of page leaves none."""
    state, link, run = st.session_state, _in_the_bar(), get_script_run_ctx()
    has_moved = run and run.is_history_navigation and link and link != state.get(_SHOWN)
    return link if _BY_CITY not in state or has_moved else None


def follow(city_name: str, link: Parameters) -> None:
    """Every control starts over, from the link."""
    st.session_state.setdefault(_BY_CITY, {})[city_name] = link
    st.session_state[_FOLLOWED] = st.session_state.get(_FOLLOWED, 0) + 1


def last_about(city_name: str) -> Parameters:
    """Each city has its own, so that coming back to one resumes it."""
    return st.session_state[_BY_CITY].setdefault(city_name, {})


def show(question: Question) -> None:
    """Puts the question and the pages' choices in the bar, as one step of the browser's history."""
    choices = {name: values for name, values in last_about(question.city).items() if name not in _QUESTION_NAMES}
    parameters = question.to_parameters() | choices
    st.session_state[_BY_CITY][question.city], st.session_state[_SHOWN] = parameters, dict(parameters)
    if parameters != _in_the_bar():
        st.query_params.from_dict(parameters)


def control_key(city: City, control: str) -> str:
    """A control belongs to one city, and lasts until another address is followed."""
    return f"{control}-{city.fingerprint}-{st.session_state.get(_FOLLOWED, 0)}"


def put(city: City, name: str, values: Iterable[object]) -> None:
    """Call it from a control's callback, which comes before the address is shown."""
    last_about(city.name)[name] = list(map(str, values))
    if not last_about(city.name)[name]:
        del last_about(city.name)[name]


def reset(city: City, name: str) -> None:
    """Takes a choice out of the address, and its control back to the usual value."""
    put(city, name, [])
    st.session_state[f"resets-{name}"] = st.session_state.get(f"resets-{name}", 0) + 1


@dataclass(frozen=True)
class Linked[Value]:
    """A page's control whose value is in the address."""

    value: Value
    """The control's default."""
    control: dict[str, Any]
    """Its other arguments."""


def linked[Value](
    city: City, name: str, options: Iterable[Value], usual: Value, spell: Callable[[Value], str] = str
) -> Linked[Value]:
    """One of the options. What the visitor chose holds, whatever becomes the `usual` one."""
    spelled = {spell(option): option for option in options}
    value = spelled.get(last_about(city.name).get(name, [None])[-1], usual)  # type: ignore[arg-type]
    return _linked(city, name, value, (*spelled, spell(usual)), lambda chosen: [spell(chosen)])


def linked_number(city: City, name: str, usual: int) -> Linked[int]:
    text = last_about(city.name).get(name, [""])[-1]
    return _linked(city, name, int(text) if text.isdecimal() and len(text) < 10 else usual, (), lambda own: [own])


def linked_date(city: City, name: str, usual: date | None) -> Linked[date | None]:
    with suppress(ValueError):
        usual = date.fromisoformat(last_about(city.name).get(name, [""])[-1])
    return _linked(city, name, usual, (), lambda own: [own] if own else [])


def linked_list(city: City, name: str, options: Iterable[str], usual: list[str]) -> Linked[list[str]]:
    given = last_about(city.name).get(name, usual)
    return _linked(city, name, [option for option in options if option in given], (), lambda own: own or [""])


def _linked[Value](
    city: City, name: str, value: Value, variant: tuple[str, ...], spell: Callable[[Any], Iterable[object]]
) -> Linked[Value]:
    key = control_key(city, f"{name}-{hash(variant)}-{st.session_state.get(f'resets-{name}', 0)}")
    return Linked(value, {"key": key, "on_change": lambda: put(city, name, spell(st.session_state[key]))})


def _in_the_bar() -> Parameters:
    return {key: st.query_params.get_all(key) for key in st.query_params}
