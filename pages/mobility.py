"""Does movement through an area explain and predict its crime?"""

from dataclasses import asdict
from functools import partial

import streamlit as st

from spatialcrime.analyses.mobility import wording
from spatialcrime.analyses.mobility.weekly import for_year, route_year
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel, mobility_panels
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import show_map

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city)
top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="bottom")
untested = partial(text.or_headline, top, city, question, "its link with movement cannot be tested.")
with toolbar, untested():
    year = mobility_panels.choose_year(city, question)
    moved, question = mobility_panels.moved_period(question, year), for_year(question, year)
    layers = st.container(horizontal=True, width="content", vertical_alignment="bottom")
    setup = mobility_panels.choose_setup(city)
    with layers:
        with st.spinner("Routing the trips"):
            run.need(route_year(question, setup))
        options = mobility_panels.choose_layers(city) | asdict(setup)

with st.container():
    text.notices(moved)
map_column, side_column = st.columns([63, 37])
with map_column:
    place, under = st.container(), st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with under:
    flows = run.view(
        "flows", question, hour=mobility_panels.choose_hour(city), area_id=area_panel.selected_id(city), **options
    )
    pinning.button(city, flows)
with place:
    show_map(
        city, "flows", area_panel.with_found(city, flows.map), 460, lambda clicked: area_panel.select(city, clicked)
    )
with side_column:
    mobility_panels.profiles(city, flows)
text.paragraph(" ".join([flows.headline, *flows.footnotes]), "detail")

view = None
with top, text.plain_errors(), untested():
    pinning.headline(city, view := run.view("mobility", question, **asdict(setup)))
if view:
    st.subheader("Does movement explain crime?", anchor=False)
    chart_column, words_column = st.columns(2, gap="large")
    with chart_column:
        text.chart(view.charts[0], "flow-effects")
    with words_column:
        text.bullets(view.findings)
    text.chart_grid(view.charts[1:], "splits", max(len(view.charts) - 1, 2))
    st.caption(wording.ABOUT)

heading = text.section("Does it predict crime?")
with st.container(), text.plain_errors():
    if prediction := mobility_panels.prediction(run, question, year, setup):
        with heading:
            pinning.button(city, prediction)

st.subheader("The details", anchor=False)
details = [*(view.tables.values() if view else []), *flows.tables.values()]
for tab, table in zip(st.tabs([table.name for table in details]), details, strict=True):
    with tab:
        text.table_with_download(table.frame, table.name.lower(), flows.source, 5 if "Rate ratio" in table.frame else 1)
        st.caption(wording.ABOUT_TESTS if "AIC" in table.frame else "")
