"""How does each district stand, and what changed in it lately?"""

from functools import partial

import streamlit as st

from spatialcrime.analyses.districts import compstat_view, risk_view
from spatialcrime.analyses.districts.compstat import count_compstat
from spatialcrime.city.districts.layers import district_layers, name_layer
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import pymc_check
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import controls, pinning, text
from spatialcrime.ui.widgets.map_widget import show_map

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city, pymc_check.chosen_engine(city, question))
layers, top = list(district_layers(city)), st.container(key="top")
unrated = partial(text.or_headline, top, city, question.crimes, "risk by district cannot be worked out.")
with unrated():
    layer = name_layer(city, None)
with st.container(width=300):
    if len(layers) > 1:
        tip = "Each file of district boundaries is a layer, and so is each such column of the incident files."
        layer = controls.choose_linked(city, "layer", "Layer of districts", {name: name for name in layers}, layer, tip)

with st.container(), text.plain_errors():
    with unrated(), st.spinner("Adding up the districts"):
        view = run.view("districts", question, layer=layer)
    with top:
        pinning.headline(city, view)
    map_column, table_column = st.columns([52, 48])
    with map_column:
        show_map(city, "districts", view.map, 460)
    with table_column:
        text.sheet(view.tables["highest"].frame)
        text.paragraph(" ".join([risk_view.ABOUT, *view.footnotes]), "detail")
    with st.expander("Every district, with fitted counts"):
        text.table_with_download(view.tables["districts"].frame, "districts", view.source)

heading = text.section("CompStat sheet")
with st.container(), text.plain_errors():
    with st.spinner("Counting the last weeks"):
        sheet = run.need(count_compstat(question, layer))
    with st.container(horizontal=True, width=620):
        tip = "The chosen crime in every district, or the main crimes in one."
        place = controls.choose_linked(city, "district", "Sheet", compstat_view.sheet_choices(sheet), "", tip)
        against = controls.choose_linked(
            city, "against", "Against", compstat_view.comparisons(sheet), "", "The earlier dates to compare with."
        )
    view = run.view("compstat", question, layer=layer, against=against, place=place)
    text.paragraph(view.headline, "verdict")
    text.notices(view.warnings)
    text.sheet(view.tables["sheet"].frame)
    text.paragraph(" ".join([f"{view.provenance}.", *view.footnotes]), "detail")
    with st.container(horizontal=True):
        text.download(view.tables["sheet"].frame, "this sheet", view.source)
        text.download(view.tables["every_sheet"].frame, "every sheet", view.source)
    with heading:
        pinning.button(city, view)
