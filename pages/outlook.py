"""Which blocks, at which hours, in the next four weeks?"""

import streamlit as st

from spatialcrime.analyses.outlook import view
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel, district_panels, trend_panels
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import controls, pinning, text
from spatialcrime.ui.widgets.map_widget import show_map, wait_for_map

city, question = sidebar.current(needs_crime=True)
run, top = PageRunner(city), st.container(key="top")
with st.container(horizontal=True, vertical_alignment="bottom"):
    layer = district_panels.choose_layer(city)
    place = {"layer": layer, "district": district_panels.choose_district(city, layer)}
    lengths, tip = {count: f"{count} places" for count in (5, 10, view.TOP, 40)}, "How many the patrols can cover."
    length = controls.choose_linked(city, "top", "List", lengths, view.TOP, tip, width=140)

with text.or_headline(top, city, question, "there is no outlook."), st.spinner("Learning from the past"):
    shown = run.view("outlook", question, **place, top=length)
with top:
    pinning.headline(city, shown)
map_column, side_column = st.columns([58, 42])
with map_column:
    show_map(city, "outlook", area_panel.with_found(city, shown.map), 500)
with side_column:
    text.figures(shown.tiles)
    area_panel.finder(city)
    text.sheet(shown.tables["first_places"].frame, view.DECIMALS)
text.paragraph(" ".join([*shown.findings, *shown.footnotes]), "detail")

st.subheader("The places", anchor=False)
text.sheet(shown.tables["every_place"].frame.drop(columns=["Latitude", "Longitude"]), view.DECIMALS)
text.download(shown.tables["every_place"].frame, "the places", shown.source)
st.subheader("Counts to expect", anchor=False)
with st.container(width=620):
    text.sheet(shown.tables["totals"].frame, view.DECIMALS)
    text.download(shown.tables["totals"].frame, "counts to expect", shown.source)
wait_for_map()

heading = text.section("Does it work?")
with st.container(), text.plain_errors():
    with st.spinner("Testing it on earlier dates"):
        tested = run.view("outlook_record", question, **place)
    trend_panels.hit_rates(tested, "outlook-record")
    text.paragraph(" ".join([f"{tested.provenance}.", *tested.footnotes, *shown.methods]), "detail")
    text.download(tested.tables["rounds"].frame, "the back-test", tested.source)
    with heading:
        pinning.button(city, tested)
