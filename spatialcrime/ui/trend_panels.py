"""The parts of pages that are about time."""

import pandas as pd
import streamlit as st

from spatialcrime.analyses.panel import periods_of
from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import City
from spatialcrime.inference.convergence import verdict
from spatialcrime.present import backtest_report, charts, maps, recent_report, screen_report, spots_report, trend_charts
from spatialcrime.present.spots import Spots
from spatialcrime.present.trends import backtest_task, recent_task, screen_task, spots_task
from spatialcrime.ui import area_panel, background, controls, foreground, text
from spatialcrime.ui.map_widget import show_map


def beside_map(city: City, spots: Spots, areas: pd.DataFrame, against: str) -> None:
    """The ranked list, or the history of the area that was picked."""
    if (area := area_panel.selected(city)) is None:
        text.figures(spots_report.figures(spots, areas))
        columns = {
            "Area": st.column_config.TextColumn(width=175, help="Click one for its history."),
            "Class": st.column_config.TextColumn(width=85),
            "Chance": st.column_config.NumberColumn(format="%.0f%%", width=60, help="That it is truly in this class."),
        }
        area_panel.pick_list(city, "spots", spots_report.short_list(areas), 412, columns)
        return
    tiles, sentence = spots_report.of_area(spots, areas.loc[area], against)
    area_panel.title(city, areas["label"][area])
    text.figures(tiles)
    text.paragraph(sentence, "detail")
    text.chart(trend_charts.area_history(spots, area), "history")
    text.download(spots.history(area).assign(Area=areas["label"][area]), "history", spots_report.source(spots))


def recent(city: City, question: Question) -> None:
    changes = foreground.result(city, recent_task(question))
    text.paragraph(recent_report.as_of(changes), "detail")
    text.sheet(recent_report.city_table(changes))
    known = recent_report.comparable(changes)
    with st.container(width=380):
        change = known[controls.choose(city, "Area by area", {name: name for name in known}, next(iter(known)))]
    text.paragraph(recent_report.finding(change), "verdict")
    map_column, table_column = st.columns([52, 48])
    with map_column:
        show_map(city, "recent", maps.paint_state(recent_report.layer(change), recent_report.overlays(change)), 400)
    with table_column:
        st.dataframe(recent_report.area_table(change), height=400, row_height=30, hide_index=True, placeholder="–")
    st.caption(recent_report.ABOUT)
    with st.container(horizontal=True):
        text.download(recent_report.city_table(changes), "city change", recent_report.source(changes))
        text.download(recent_report.all_areas(changes), "change by area", recent_report.source(changes))


def backtest(city: City, question: Question) -> None:
    if report := background.result(city, backtest_task(question)):
        text.paragraph(report.headline(), "verdict")
        text.bullets(report.findings())
        chart_column, table_column = st.columns(2, gap="large")
        with chart_column:
            text.chart(trend_charts.hit_rates(table := report.shown(report.table)), "hit-rates")
        with table_column:
            text.sheet(table, backtest_report.DECIMALS, backtest_report.TIPS)
        every = table if report.rounds is None else report.shown(report.rounds)
        text.download(every, "back-test", spots_report.source(report.scope))


def screen(city: City, question: Question) -> None:
    periods_of(city, question)  # Explains at once what a city without a trend lacks.
    if report := background.result(city, screen_task(question)):
        text.paragraph(report.headline(), "verdict")
        text.paragraph(" ".join([f"{spots_report.provenance(report.scope)}.", *report.notes()]), "detail")
        text.chart(charts.forest_plot(report.table.head(screen_report.MOST_PLOTTED), 24), "screen")
        st.caption(screen_report.ABOUT)
        text.table_with_download(report.shown, "screen", spots_report.source(report.scope, of_screen=True), decimals=3)


def details(city: City, question: Question, spots: Spots, against: str) -> None:
    source = spots_report.source(spots)
    areas_tab, model_tab, pymc_tab = st.tabs(["All areas", "Models", "Check with PyMC"])
    with areas_tab:
        text.table_with_download(spots_report.ranked(spots.flagged(against)), "spots", source)
        st.caption(f"Growth is a ratio per {spots.step}: 1.05 is a gain of 5%.")
    with model_tab:
        text.paragraph(source, "detail")
        text.table_with_download(spots_report.model_figures(spots), "model figures", source, decimals=3)
    with pymc_tab, text.plain_errors():
        st.caption("PyMC fits the same two models by simulation, in the background. It takes minutes.")
        if exact := background.result(city, spots_task(question, "pymc"), button="Check with PyMC"):
            text.bullets([spots_report.agreement(spots, exact, against), *map(verdict, exact.diagnostics)])
