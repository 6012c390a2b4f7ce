"""The parts of pages that are about time."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from spatialcrime.analyses.backtest.scoring import run_backtest
from spatialcrime.analyses.backtest.view import TIPS
from spatialcrime.analyses.screen.fitting import screen_measures
from spatialcrime.analyses.spots import views, wording
from spatialcrime.analyses.spots.classes import Spots, find_spots
from spatialcrime.city.city import City
from spatialcrime.engine.diagnostics import convergence_verdict
from spatialcrime.engine.fit import PYMC
from spatialcrime.question.panel import periods_of
from spatialcrime.question.question import Question
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.views.sentences import panel_source
from spatialcrime.views.view import View


def watch_list(city: City, spots: Spots, areas: pd.DataFrame, is_narrow: bool = False) -> None:
    column, (area, kind, latest) = st.column_config.TextColumn, (165, 55, 105) if is_narrow else (170, 78, 112)
    settings = {
        "Area": column("Areas to watch", width=area, help="Click one for its history."),
        "Class": column(width=kind),
        wording.latest_title(spots): column(width=latest, help="Its incidents in each of the latest periods."),
        wording.own_trend_title(spots): column(width=122, help="Of its own rate, with the likely range."),
    }
    if (watched := wording.watch_list(spots, areas)).empty:
        text.paragraph(wording.NONE_TO_WATCH)
    else:
        area_panel.pick_list(city, "spots", watched.iloc[:, :-1] if is_narrow else watched, settings)


def beside_map(city: City, spots: Spots, areas: pd.DataFrame, against: str) -> None:
    """The ranked list, or the history of the area that was picked."""
    with st.container():
        if (area := area_panel.selected(city)) is None:
            text.figures(wording.figures(spots, areas))
    area_panel.finder(city)
    if area is None:
        watch_list(city, spots, areas)
        return
    tiles, sentence = wording.of_area(spots, areas.loc[area], against)
    area_panel.title(city, areas["label"][area])
    text.figures(tiles)
    text.paragraph(sentence, "detail")
    text.chart(views.area_history(spots, area), "history")
    text.download(spots.history(area).assign(Area=areas["label"][area]), "history", panel_source(spots))


def hit_rates(view: View, key: str, tips: Mapping[str, str] = {}) -> None:
    """A back-test's verdict, with its chart and scores side by side."""
    text.paragraph(view.headline, "verdict")
    text.bullets(view.findings)
    chart_column, table_column = st.columns(2, gap="large")
    with chart_column:
        text.chart(view.charts[0], key)
    with table_column:
        text.sheet(view.tables["scores"].frame, view.tables["scores"].decimals, tips)


def backtest_section(run: PageRunner, question: Question) -> None:
    city, heading = run.city, text.section("Does the map work?")
    with st.container(), text.plain_errors():
        if run.when_ready(run_backtest(question)):
            view = run.view("backtest", question)
            hit_rates(view, "hit-rates", TIPS)
            text.paragraph(" ".join(view.footnotes), "detail")
            text.download(view.tables["rounds"].frame, "back-test", view.source)
            with heading:
                pinning.button(city, view)


def screen_section(run: PageRunner, question: Question) -> None:
    city, heading = run.city, text.section("Every measure in turn, over time")
    with st.container(), text.plain_errors():
        periods_of(city, question)  # Explains at once what a city without a trend lacks.
        if run.when_ready(screen_measures(question)):
            view = run.view("screen", question)
            text.paragraph(view.headline, "verdict")
            text.paragraph(" ".join([f"{view.provenance}.", *view.footnotes]), "detail")
            text.chart(view.charts[0], "screen")
            st.caption(" ".join(view.methods))
            text.table_with_download(view.tables["measures"].frame, "screen", view.source, decimals=3)
            with heading:
                pinning.button(city, view)


def details(run: PageRunner, question: Question, spots: Spots, against: str) -> None:
    source = panel_source(spots)
    areas_tab, model_tab, pymc_tab = st.tabs(["All areas", "Models", "Check with PyMC"])
    with areas_tab:
        text.table_with_download(wording.ranked(spots, spots.flagged(against)), "spots", source)
        st.caption(f"Growth is a ratio per {spots.step}: 1.05 is a gain of 5%.")
    with model_tab:
        text.paragraph(source, "detail")
        text.table_with_download(wording.model_figures(spots), "model figures", source, decimals=3)
    with pymc_tab, text.plain_errors():
        st.caption("PyMC fits the same two models by simulation, in the background. It takes minutes.")
        if exact := run.when_ready(find_spots(question, PYMC), button="Check with PyMC"):
            text.bullets([wording.agreement(spots, exact, against), *map(convergence_verdict, exact.diagnostics)])
