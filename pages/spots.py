"""Where is it high and gaining on the city, or low and falling behind it? What changed lately? Does the map work?"""

import streamlit as st

from spatialcrime.present import maps, spots_report, trend_charts
from spatialcrime.present.trends import spots_task
from spatialcrime.ui import area_panel, foreground, sidebar, text, trend_controls, trend_panels
from spatialcrime.ui.map_widget import show_map, show_maps

city, question = sidebar.current(needs_crime=True)
top, spots = st.container(key="top"), None
against = trend_controls.show(city, question)

with st.container(), text.plain_errors():
    spots = foreground.result(city, spots_task(question))
    areas, area = spots.flagged(against), area_panel.selected(city)
    with top:
        text.headline(spots_report.headline(spots, areas, against), spots_report.provenance(spots), city.simulated)
        text.notices(spots_report.warnings(spots))

    map_column, side_column = st.columns([63, 37])
    with map_column:
        layer, marks = spots_report.class_layer(spots, areas), spots_report.spot_overlays(spots, areas)
        state = maps.paint_state(layer, marks, selected=area)
        show_map(city, "spots", state, 500, lambda clicked: area_panel.select(city, clicked))
    with side_column:
        trend_panels.beside_map(city, spots, areas, against)
    text.paragraph(" ".join(spots_report.footnotes(spots)), "detail")

    st.subheader("The two maps behind it", anchor=False)
    period = trend_controls.period_slider(city, spots)
    panels = {
        f"Relative risk, {period or 'all periods'}": maps.paint_state(*spots_report.risk_map(spots, areas, period)),
        "Growth": maps.paint_state(*spots_report.growth_map(spots, areas, against)),
    }
    show_maps(city, "trends", panels, 430)

    st.subheader("The trend", anchor=False)
    text.paragraph(spots_report.city_trend(spots))
    text.chart(trend_charts.group_trends(spots, *spots_report.group_rates(spots, areas)), "group-trends")

st.subheader("What changed lately", anchor=False)
with st.container(), text.plain_errors():
    trend_panels.recent(city, question)

if spots:
    st.subheader("Does the map work?", anchor=False)
    with st.container(), text.plain_errors():
        trend_panels.backtest(city, question)
    st.subheader("The details", anchor=False)
    trend_panels.details(city, question, spots, against)
