"""What do I hand out or project?"""

import streamlit as st

from spatialcrime.briefing import pins
from spatialcrime.briefing.handout import Handout
from spatialcrime.text import plural
from spatialcrime.ui.panels import pin_list, presentation
from spatialcrime.ui.panels.pin_list import standard
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import text
from spatialcrime.views.sentences import crime_words

STANDARD = "standard-briefing"

city, question = sidebar.current()
listed = pins.read(city)
is_standard = st.session_state.get(STANDARD, False) or not listed

row = st.container(key="top", horizontal=True, wrap=False)
top = row.container()
if listed:
    label = "Show the pinned views" if is_standard else "Show the standard briefing"
    tip = "The standard briefing answers the sidebar’s question. Pinned views are the ones that you kept."
    row.button(label, help=tip, on_click=st.session_state.update, args=({STANDARD: not is_standard},))

if is_standard:
    sidebar.current(needs_crime=True)
    with st.container(key="hidden-options" if presentation.is_on() else None):
        options = pin_list.standard_options(city, question)
    with top, st.spinner("Preparing the standard briefing", show_time=True):
        handout = standard(city, question, options)
    listed = [pins.Pin(f"{view.recipe.kind}-{number}", view) for number, view in enumerate(handout.views)]
    finding = f"{crime_words(question.selection)}: the standard briefing is ready to present or hand out."
    detail = "It follows the question in the sidebar. To build your own, choose Pin beside any view on the other pages."
else:
    handout = Handout(city, [pin.view for pin in listed if pin.view and not pin.obstacle])
    finding = f"{city.name}: {plural(len(handout.views), 'pinned view')}, ready to present or hand out."
    detail = "Each keeps the numbers that it had when it was pinned."

if presentation.is_on() and handout.views:
    presentation.show(city, handout.views)
    st.stop()

with top:
    text.headline(finding, detail, city.simulated)
if handout.views:
    pin_list.toolbar(handout)
pin_list.show(city, listed, are_stored=not is_standard)
text.bullets(handout.omissions, "detail")
if is_standard and st.button("Pin all of these", icon=":material/keep:", help="Then add notes, or reorder them."):
    for view in handout.views:
        pins.add(city, view)
    st.session_state[STANDARD] = False
    st.rerun()
