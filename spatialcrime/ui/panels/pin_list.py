"""The Briefing page's toolbar and its list of views, of which one is open at a time."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from spatialcrime.analyses.kinds import make_view
from spatialcrime.briefing import pins, report
from spatialcrime.briefing.handout import Handout
from spatialcrime.briefing.pins import Pin
from spatialcrime.briefing.standard import standard_briefing
from spatialcrime.city import initiatives
from spatialcrime.city.city import City
from spatialcrime.question.question import Question
from spatialcrime.text import day
from spatialcrime.ui.address import linked
from spatialcrime.ui.jobs import cache
from spatialcrime.ui.jobs.page_runner import PageRunner, has_canceled
from spatialcrime.ui.panels import presentation, view_panel
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.exports import download_file

_OPEN = "open-view"
_ABOUT_REFRESH = "Asks the same question of today’s data, and replaces the numbers."


def toolbar(handout: Handout) -> None:
    sources = [view.dated_source for view in handout.views]
    with st.container(key="handouts", horizontal=True, vertical_alignment="center"):
        tip = "Fills the window with one view at a time. Use the arrow keys, and Esc to leave."
        st.button("Present", None, tip, presentation.go_to, (0,), type="primary", icon=":material/slideshow:")
        for suffix, kind in report.FORMATS.items():
            if suffix != ".png":
                name = report.file_name("briefing", handout.city.name, suffix=suffix)
                download_file(kind.name, name, partial(report.render, handout, suffix), views=sources)


def show(city: City, listed: Sequence[Pin], are_stored: bool) -> None:
    keys, opened = [pin.key for pin in listed], st.session_state.get(_OPEN)
    opened = opened if opened in ["", *keys] else keys[0]
    with st.container(), text.plain_errors():
        if len(stale := _stale(listed)) > 1 and st.button(f"Refresh all {len(stale)}", help=_ABOUT_REFRESH):
            _refresh(city, stale)
            st.rerun()
    for number, pin in enumerate(listed):
        with st.container(border=True, key=f"view-{pin.key}"):
            row, notices = st.container(horizontal=True, wrap=False), st.container()
            is_open = pin.key == opened
            with row:
                with st.container(gap=None):
                    _summary(pin, number, are_stored)
                with st.container(horizontal=True, width="content", vertical_alignment="center", wrap=False):
                    change = _actions(city, pin, number, len(listed)) if are_stored else None
                    _toggle(pin, is_open)
            with notices, text.plain_errors():
                text.notices(filter(None, [pin.obstacle, pin.news]))
                if change:
                    change()
                    st.rerun()
            if is_open and pin.view and not pin.obstacle:
                view_panel.show(pin.view)
                pinning.map_downloads(city, pin.view)


def _stale(listed: Sequence[Pin]) -> list[Pin]:
    return [pin for pin in listed if pin.view and (pin.news or pin.obstacle)]


def _refresh(city: City, stale: Sequence[Pin]) -> None:
    with st.spinner("Recalculating", show_time=True):
        for pin in stale:
            assert pin.view
            recipe = pin.view.recipe
            pins.refresh(city, pin.key, make_view(PageRunner(city, waits=True), recipe))


def _summary(pin: Pin, number: int, is_stored: bool) -> None:
    title = pin.view.title if pin.view else "Cannot be opened"
    if pin.view and is_stored:
        title += f" · {day(pin.view.made)}"
    text.paragraph(f"{number + 1}. {title}", "kicker")
    if pin.view and not pin.obstacle:
        text.paragraph(pin.view.headline, "title")
        text.paragraph(pin.view.provenance, "detail")


def _toggle(pin: Pin, is_open: bool) -> None:
    st.button(
        "Close" if is_open else "Open",
        key=f"open-{pin.key}",
        on_click=st.session_state.update,
        args=({_OPEN: "" if is_open else pin.key},),
        disabled=bool(pin.obstacle),
        help="Shows or hides its maps and tables.",
    )


def _actions(city: City, pin: Pin, number: int, count: int) -> Callable[[], None] | None:
    """Returns the change that was asked for, to be made where its errors can be shown."""
    changes: list[Callable[[], None]] = []
    view = pin.view

    def offer(label: str, icon: str, tip: str, change: Callable[[], None], **options: Any) -> None:
        if st.button(label, f"{icon}-{pin.key}", tip, icon=f":material/{icon}:", type="tertiary", **options):
            changes.append(change)

    if _stale([pin]):
        offer("Refresh", "refresh", _ABOUT_REFRESH, partial(_refresh, city, [pin]))
    offer("Up", "arrow_upward", "Show it earlier.", lambda: pins.move(city, pin.key, -1), disabled=not number)
    offer("Down", "arrow_downward", "Show it later.", lambda: pins.move(city, pin.key, 1), disabled=number == count - 1)
    tip = "Change its title and note, or remove it."
    with st.popover("Edit", type="tertiary", icon=":material/edit:", help=tip), st.container(width=340):
        if view and (worded := pinning.ask_words(view, f"words-{pin.key}-{hash((view.title, view.note))}", "Save")):
            changes.append(lambda: pins.reword(city, pin.key, worded.title, worded.note))
        offer("Remove this pin", "delete", "For everyone. It cannot be undone.", lambda: pins.remove(city, pin.key))
    return next(iter(changes), None)


def standard_options(city: City, question: Question) -> tuple[bool, bool]:
    """Whether the standard briefing takes each crime in turn, and whether it closes with the studies."""

    def switch(name: str, label: str, tip: str) -> bool:
        link = linked(city, name, [False, True], False)
        return st.toggle(label, link.value, help=tip, **link.control)

    with st.container(horizontal=True, gap="large"):
        tip = "Otherwise the crimes in the sidebar are added together."
        each_crime = len(question.crimes) > 1 and switch("each_crime", "A part for each crime", tip)
        tip = "Adds what goes with this crime, and whether commuting ties help to map it."
        return each_crime, switch("studies", "Close with the factors and the commuting test", tip)


def standard(city: City, question: Question, options: tuple[bool, bool]) -> Handout:
    """The standard briefing. It is kept, since every click would lay out all its views again. Views carry the day."""
    key = "standard briefing", date.today(), question, options, *initiatives.stored(city.name).values()
    handout = cache.recall(city, key) or standard_briefing(PageRunner(city, waits=True), question, *options)
    # One that lacks a canceled part is nobody else's.
    return handout if has_canceled() else cache.remember(city, key, handout)
