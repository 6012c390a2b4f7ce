"""Do commuting ties help, and does the cutoff matter?"""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.commuting import network, wording
from spatialcrime.analyses.commuting.sweep import ABOUT_BANDS, plan_sweep, sweep_cutoffs
from spatialcrime.analyses.commuting.verdict import plan_verdict, reach_verdict
from spatialcrime.analyses.commuting.views import with_and_without_ties
from spatialcrime.ui import navigation
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.question import model_settings, sidebar
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import show_maps
from spatialcrime.views import charts
from spatialcrime.views.estimates import chosen_factors

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city)
if city.commuting is None:
    text.headline(f"{city.name} has no commuting data.", "This page tests commuting ties as neighbors.", city.simulated)
    st.markdown(
        "For a city of your own, go to Cities, Update, and download it from the Census or upload a LODES file. "
        "Demo City has some to try."
    )
    navigation.link("cities")
    st.stop()

top = st.container(key="top")
slider_column, tile_column = st.columns([48, 52], gap="large", vertical_alignment="center")
with slider_column:
    cutoff, cutoffs = sidebar.cutoff_slider(city, question)
neighbors = replace(model_settings.tie_options(city), cutoff=cutoff)
question = replace(question, neighbors=str(neighbors))
plan, test = plan_sweep(city, question, cutoffs), plan_verdict(city, question)
meanwhile = top.empty()
if not run.is_cached(test.learned):
    with meanwhile:
        text.headline("Do commuting ties help?", "The maps come first, and then the verdict.", city.simulated)

maps = with_and_without_ties(run, question)
show_maps(city, "commuting", maps.maps(), 430)
with tile_column:
    text.figures(maps.tiles)
with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
    text.paragraph(" ".join(maps.footnotes), "detail")
    sidebar.adopt_button("Use these ties on every page", city, question, is_advised=False)

fits = run.in_background("cutoffs", [*plan.by_cutoff.values(), *test.by_segment.values()])
placebos = run.in_background("placebos", test.placebos, reach_verdict(run, question).awaits_placebos)
verdict = reach_verdict(run, question)
meanwhile.empty()
with top:
    pinning.headline(city, run.view("commuting", question))

sweep = sweep_cutoffs(run, plan)
border, source = sweep.border, maps.source
swept = run.view("cutoffs", question, stops=cutoffs)
with text.section("Does the cutoff matter?"):
    pinning.button(city, swept)
fits.show_progress("Fitting ahead")
text.paragraph(sweep.score_sentence())
text.chart(swept.charts[0], "score")
st.caption(ABOUT_BANDS)
text.notices(sweep.failures)

effects_tab, steady_tab, network_tab, segment_tab, table_tab = st.tabs(
    ["Factors", "Areas that stay high", "The network", "Kinds of commuter", "DIC and all cutoffs"]
)
with effects_tab:
    curves = [charts.ratio_curve(sweep.ratios, row, cutoff) for _, row in chosen_factors(border.result).iterrows()]
    text.chart_grid(curves, "ratio")
    st.caption("Rate ratios with 95% intervals." if curves else "The model has no factors.")
with steady_tab:
    text.paragraph(sweep.stability_sentence())
    text.table_with_download(swept.tables["steady"].frame, "steady areas", source, decimals=1)
with network_tab:
    structures, shares, thirds = network.describe(city, neighbors, border.result)
    text.paragraph(thirds)
    for column, name, table in zip(st.columns(2), ("structures", "flows"), (structures, shares), strict=True):
        with column:
            text.paragraph(network.TITLES[name], "detail")
            text.table_with_download(table, name, source, decimals=1)
with segment_tab:
    if test.by_segment:
        st.caption(
            "The verdict’s test, repeated for each kind of commuter. With this many tries, one may pass by luck."
        )
        text.table_with_download(wording.segment_table(run, test), "commuters", source)
    else:
        st.caption("This city’s commuting file lacks the LODES columns for wage, age and industry (SE01 to SI03).")
with table_tab:
    text.chart(swept.charts[1], "dic")
    text.table_with_download(swept.tables["cutoffs"].frame, "cutoffs", source, decimals=1)

st.subheader("The verdict", anchor=False)
text.paragraph(wording.advice(verdict), "verdict")
text.paragraph(wording.summary(verdict))
if verdict.helps:
    sidebar.adopt_button("Map it with these ties", city, test.learned)
placebos.show_progress("Fitting placebo ties")
with st.expander("How it was tested"):
    text.figures(wording.figures(verdict))
    text.bullets(wording.reasons(verdict))
    if verdict.placebo_gains:
        text.table_with_download(wording.placebo_table(verdict), "placebo ties", source, decimals=1)
    elif verdict.weight and placebos.job is None:
        st.button("Fit the placebo ties anyway", on_click=placebos.start, help="Repeats the test with made-up ties.")
