"""Where is it high and gaining on the city, or low and falling behind it? Does the map work?"""

import streamlit as st

from spatialcrime.analyses.spots import wording
from spatialcrime.analyses.spots.classes import find_spots
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel, trend_panels
from spatialcrime.ui.question import sidebar, trend_controls
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import show_map, show_maps, wait_for_map

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city)
top, spots = st.container(key="top"), None
against = trend_controls.show(city, question)

with st.container(), text.plain_errors():
    with text.or_headline(top, city, question, "hot and cold spots cannot be worked out."):
        spots = run.need(find_spots(question))
    view = run.view("spots", question, against=against, area_id=area_panel.selected_id(city))
    with top:
        pinning.headline(city, view)

    map_column, side_column = st.columns([50, 50])
    with map_column:
        show_map(
            city, "spots", area_panel.with_found(city, view.map), 500, lambda clicked: area_panel.select(city, clicked)
        )
    with side_column, st.container(key="spots-side"):
        trend_panels.beside_map(city, spots, spots.flagged(against), against)
    text.paragraph(" ".join(view.footnotes), "detail")
    wait_for_map()

    heading = text.section("The two maps behind it")
    trend = run.view("trend", question, against=against, period=trend_controls.period_slider(city, spots))
    show_maps(city, "trends", trend.maps, 430)
    with heading:
        pinning.button(city, trend)

    st.subheader("The trend", anchor=False)
    text.paragraph(wording.city_trend(spots))
    text.chart(trend.charts[0], "group-trends")

if spots:
    trend_panels.backtest_section(run, question)
    st.subheader("The details", anchor=False)
    trend_panels.details(run, question, spots, against)
