"""What changed lately, in the city and in my district?"""

import streamlit as st

from spatialcrime.analyses.districts.page_view import sheet_of
from spatialcrime.question.crimes import has_incident_dates
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel, district_panels, pymc_check
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import wait_for_map

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city, pymc_check.chosen_engine(city, question))
top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="bottom")
with toolbar:
    layer = district_panels.choose_layer(city)
if not has_incident_dates(city, question.crimes):
    district_panels.risk_section(run, question, layer, top)
    text.paragraph("What changed lately needs incidents with dates, and these counts have none.", "detail")
    st.stop()

with toolbar:
    district = district_panels.choose_district(city, layer)
with st.container(), text.plain_errors():
    with text.or_headline(top, city, question, "what changed lately cannot be worked out."), toolbar:
        against = district_panels.choose_against(city, sheet_of(run, question, layer))
        asked = {"layer": layer, "district": district, "against": against}
        view = run.view("district", question, **asked, area_id=area_panel.selected_id(city))
        district_panels.print_buttons(city, view, layer)
    with top:
        pinning.headline(city, view)
    text.figures(view.tiles)
    district_panels.close_up(city, view)
    district_panels.by_crime_section(view)
    wait_for_map()
    district_panels.when_section(run, question, layer, district)
    if layer and not district:
        district_panels.by_district_section(run, question, layer, against)
    if not district:
        district_panels.by_area_section(run, question)
if layer and not district:
    district_panels.risk_section(run, question, layer, None)
