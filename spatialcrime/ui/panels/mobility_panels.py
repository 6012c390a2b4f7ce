"""The parts of the Mobility page."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from spatialcrime.analyses.mobility import flow_maps, forecast_wording, wording
from spatialcrime.analyses.mobility.flows import BORDER
from spatialcrime.analyses.mobility.learning import forecast, year_pairs
from spatialcrime.analyses.mobility.views import UNTUNED, USUAL_DAY, USUAL_SHIFT
from spatialcrime.analyses.mobility.weekly import Setup, for_year, usual_year, year_of, years_on_record
from spatialcrime.city.city import City
from spatialcrime.question.question import Question
from spatialcrime.ui.address import linked, linked_number
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel
from spatialcrime.ui.widgets import controls, text
from spatialcrime.ui.widgets.map_widget import show_map
from spatialcrime.views.view import View


def choose_year(city: City, question: Question) -> int:
    """It follows the sidebar when that names a year with trips."""
    years, asked = list(years_on_record(city, question.selection)), year_of(question)
    first = asked if asked in years else usual_year(years_on_record(city, question.selection))
    tip = "This page takes one calendar year at a time, of those with both trips and this crime."
    return controls.choose_linked(city, "year", "Year", {year: str(year) for year in years}, first, tip, width=90)


def moved_period(question: Question, year: int) -> list[str]:
    """A sentence, if the sidebar names other dates."""
    is_moved = (question.start or question.end) and question != for_year(question, year)
    return (
        [f"This page takes one calendar year with trips, so it shows {year} and not the sidebar’s period."]
        if is_moved
        else []
    )


def choose_setup(city: City) -> Setup:
    usual = Setup()

    def limit(name: str, label: str, value: float) -> float:
        link, tip = (
            linked_number(city, name, int(value)),
            "Areas below it are left out of the models, and stay in the routing.",
        )
        return st.number_input(label, 0, None, link.value, 50, help=tip, **link.control)

    about = "How trips are routed, and which areas are modeled"
    with st.popover("Settings", type="tertiary", help=about), st.container(width=320):
        routings = wording.ROUTINGS if city.transit is not None else {BORDER: wording.ROUTINGS[BORDER]}
        tip = "The shortest route is the one through the fewest areas. Transit lines are added on the Cities page."
        routing = controls.choose_linked(city, "routing", "Route trips", routings, BORDER, tip)
        return Setup(
            routing=routing,
            fewest_residents=limit("residents", "Fewest residents", usual.fewest_residents),
            fewest_check_ins=limit("trips", "Fewest trip starts and ends a year", usual.fewest_check_ins),
        )


def choose_layers(city: City) -> dict[str, Any]:
    kinds = flow_maps.LAYERS
    link = linked(city, "flow", kinds, next(iter(kinds)))
    kind = st.segmented_control(
        "Color by",
        list(kinds),
        default=link.value,
        required=True,
        format_func=kinds.__getitem__,
        help=flow_maps.DEFINITIONS,
        **link.control,
    )
    networks = {name: name for name in (flow_maps.NO_NETWORK, flow_maps.JOURNEYS, flow_maps.PATHS)}
    tip = "Draws lines for the whole week: straight from start to end, or along the trips’ shortest routes."
    network = controls.choose_linked(city, "network", "Network", networks, flow_maps.NO_NETWORK, tip, width=215)
    return {"flow": kind, "network": network}


def choose_hour(city: City) -> str:
    tip = "Each hour adds up that hour of every week in the period. The arrow keys step through them."
    link = linked(city, "hour", hours := [flow_maps.WHOLE_WEEK, *flow_maps.HOUR_NAMES], flow_maps.WHOLE_WEEK)
    return st.select_slider("Hour of the week", hours, link.value, help=tip, **link.control)


def profiles(city: City, flows: View) -> None:
    area_panel.finder(city)
    if (area := area_panel.selected(city)) is None:
        text.paragraph("A week in the modeled areas", "title")
    else:
        area_panel.title(city, city.areas["label"][area])
    for number, chart in enumerate(flows.charts):
        text.chart(chart, f"week-{number}")


def prediction(run: PageRunner, question: Question, year: int, setup: Setup) -> View | None:
    """The prediction from the pair of years nearest to the one shown. None until the first learners are trained."""
    city = run.city
    training, test = min(year_pairs(city, question.selection), key=lambda pair: abs(pair[0] - year))
    question = for_year(question, training)
    batch = run.in_background(
        "forecast",
        [forecast(question, test, setup, tuned) for tuned in (False, True)],
        start=False,
        heavy=True,
    )
    if batch.missing and batch.job is None:
        st.caption("First results come within a minute, and tuned ones in a few. Other pages can be used meanwhile.")
        tip = "Predicts the later year with trips and without, to see whether they help."
        st.button(f"Learn from {training} and predict {test}", help=tip, on_click=batch.start, type="primary")
    batch.show_progress("Tuning the learners" if batch.outcomes else "Training the learners")
    if not batch.outcomes:
        return None
    scores, (map_column, side_column) = st.container(), st.columns([63, 37])
    with side_column, st.container(horizontal=True):
        day = controls.choose_linked(
            city, "day", "Day", {day: day for day in flow_maps.DAYS}, USUAL_DAY, "The day that the shift begins."
        )
        shifts = {shift: shift for shift in forecast_wording.SHIFTS}
        shift = controls.choose_linked(city, "shift", "Shift", shifts, USUAL_SHIFT, "Eight hours.")
    options = {"test_year": test, "day": day, "shift": shift, "tuned": not batch.missing, **asdict(setup)}
    view = run.view("prediction", question, **options)
    tables = view.tables
    with scores:
        text.paragraph(f"{view.headline} {UNTUNED}" if batch.missing else view.headline, "verdict")
        for table in (tables["scores"], tables["robustness"])[: 1 + (len(tables["robustness"].frame) > 1)]:
            text.sheet(table.frame, table.decimals)
        st.caption(forecast_wording.ABOUT)
    with map_column:
        show_map(city, "predicted", view.map, 470)
    with side_column:
        text.sheet(tables["most"].frame, tables["most"].decimals)
    with st.container(horizontal=True):
        for table in list(tables.values())[1:]:
            text.download(table.frame, table.name.lower(), view.source)
    return view
