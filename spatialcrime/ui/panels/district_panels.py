"""The parts of the Districts page."""

from contextlib import nullcontext
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from spatialcrime.analyses.districts import compstat_view, risk_view
from spatialcrime.analyses.districts.compstat import CompStat
from spatialcrime.analyses.recent.counting import recent_by_area
from spatialcrime.analyses.recent.view import all_areas, comparable
from spatialcrime.briefing import publishing, report
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import command_layer, district_layers
from spatialcrime.question.places import WHOLE_CITY
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.ui.address import control_key
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel
from spatialcrime.ui.widgets import controls, pinning, text
from spatialcrime.ui.widgets.exports import download_file
from spatialcrime.ui.widgets.map_widget import screen_bounds, show_map
from spatialcrime.views.view import View


def choose_layer(city: City) -> str | None:
    if len(layers := list(district_layers(city))) < 2:
        return next(iter(layers), None)
    tip = "Each file of district boundaries is a layer, and so is each such column of the incident files."
    names = {name: name for name in layers}
    return controls.choose_linked(city, "layer", "Layer of districts", names, command_layer(city), tip, width=190)


def choose_district(city: City, layer: str | None) -> str | None:
    if layer is None:
        return None
    names = {"": WHOLE_CITY} | {name: name for name in district_layers(city)[layer]["name"]}
    return controls.choose_linked(city, "district", "Place", names, "", "The city, or one district.", width=220) or None


def choose_against(city: City, sheet: CompStat) -> str:
    tip = "The earlier dates to compare with."
    return controls.choose_linked(city, "against", "Against", compstat_view.comparisons(sheet), "", tip, width=180)


@st.fragment
def print_buttons(city: City, view: View, layer: str | None) -> None:
    def every_page() -> bytes:
        names = district_layers(city)[str(layer)]["name"]
        return report.render(publishing.district_pages(Runner(city), view.recipe.question, layer, names), ".pdf")

    seen = view.zoomed(screen_bounds(control_key(city, "zoom-print"), view.maps))
    with st.container(horizontal=True):
        one = partial(report.render, Handout(city, [seen]), ".pdf")
        download_file("this page (PDF)", report.file_name(view.title, suffix=".pdf"), one, views=[view.dated_source])
        if layer:
            download_file(
                "every district’s", report.file_name(city.name, layer, suffix=".pdf"), every_page, layer=layer
            )


def close_up(city: City, view: View) -> None:
    map_column, side_column = st.columns([58, 42])
    with map_column:
        show_map(city, "district", area_panel.with_found(city, view.map), 440, partial(area_panel.select, city))
    with side_column:
        text.bullets(view.findings)
        area_panel.finder(city)
        if len((top := view.tables["top"]).frame):
            text.paragraph(top.name, "label")
            text.sheet(top.frame)


def by_crime_section(view: View) -> None:
    st.subheader("CompStat, by crime", anchor=False)
    text.sheet(view.tables["sheet"].frame)
    text.paragraph(" ".join(view.footnotes), "detail")
    text.download(view.tables["sheet"].frame, "this sheet", view.source)


def when_section(run: PageRunner, question: Question, layer: str | None, district: str | None) -> None:
    """For the area that is chosen, if one is."""
    city, heading = run.city, text.section("When")
    with st.container(), text.plain_errors():
        area = area_panel.selected_id(city)
        view = run.view("when", question, **({"area": area} if area else {"district": district, "layer": layer}))
        text.paragraph(view.headline, "verdict")
        text.chart_grid(view.charts, "when", 2)
        text.paragraph(" ".join([f"{view.provenance}.", *view.findings, *view.footnotes, *view.methods]), "detail")
        with st.container(horizontal=True):
            text.download(view.tables["hours"].frame, "days and hours", view.source)
            text.download(view.tables["weeks"].frame, "weeks", view.source)
        with heading:
            pinning.button(city, view)


def by_district_section(run: PageRunner, question: Question, layer: str, against: str) -> None:
    heading = text.section("CompStat, by district")
    view = run.view("compstat", question, layer=layer, against=against)
    text.paragraph(view.headline, "verdict")
    text.notices(view.warnings)
    text.sheet(view.tables["sheet"].frame)
    with st.container(horizontal=True):
        text.download(view.tables["sheet"].frame, "the sheet by district", view.source)
        text.download(view.tables["every_sheet"].frame, "every sheet", view.source)
    with heading:
        pinning.button(run.city, view)


def by_area_section(run: PageRunner, question: Question) -> None:
    city, heading = run.city, text.section("Area by area")
    with st.container(), text.plain_errors():
        with st.spinner("Counting the last weeks"):
            changes = run.need(recent_by_area(question))
        names = {name: name for name in comparable(changes)}
        with st.container(width=380):
            tip = "The two stretches of time to compare."
            comparison = controls.choose_linked(city, "compare", "Comparison", names, "", tip)
        view = run.view("change", question, comparison=comparison)
        text.paragraph(view.headline, "verdict")
        text.notices(view.warnings)
        text.bullets(view.findings)
        if view.maps:
            map_column, table_column = st.columns([52, 48])
            with map_column:
                show_map(city, "recent", view.map, 400)
            with table_column:
                st.dataframe(view.tables["areas"].frame, height=400, row_height=30, hide_index=True, placeholder="–")
        text.paragraph(" ".join([*view.footnotes, *view.methods]), "detail")
        with st.container(horizontal=True):
            text.download(view.tables["city"].frame, "city change", view.source)
            text.download(all_areas(changes), "change by area", view.source)
        with heading:
            pinning.button(city, view)


def risk_section(run: PageRunner, question: Question, layer: str | None, top: DeltaGenerator | None) -> None:
    """It has the page's headline if it is given the `top`."""
    city, heading = run.city, top or text.section("How each district stands")
    lack = "risk by district cannot be worked out."
    with st.container(), text.plain_errors():
        with (
            text.or_headline(top, city, question, lack) if top else nullcontext(),
            st.spinner("Adding up the districts"),
        ):
            view = run.view("districts", question, layer=layer)
        with heading:
            (pinning.headline if top else pinning.button)(city, view)
        if not top:
            text.paragraph(view.headline, "verdict")
            text.notices(view.warnings)
        map_column, table_column = st.columns([52, 48])
        with map_column:
            show_map(city, "districts", view.map, 460)
        with table_column:
            text.sheet(view.tables["highest"].frame)
            text.paragraph(" ".join([f"{view.provenance}.", risk_view.ABOUT, *view.footnotes]), "detail")
        with st.expander("Every district, with fitted counts"):
            text.table_with_download(view.tables["districts"].frame, "districts", view.source)
