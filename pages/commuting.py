"""Do commuting ties help, and does the cutoff matter?"""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.commuting import VERDICT_MODEL, can_sweep, judge, plan_sweep, plan_verdict
from spatialcrime.analyses.settling import with_model
from spatialcrime.neighbors.rules import Neighbors
from spatialcrime.present import charts, layers, maps, network_report, sentences, tables, ties, tiles, verdict_report
from spatialcrime.present.answer import required_fits
from spatialcrime.present.result import USUAL_BAR
from spatialcrime.present.sweep_report import HEADINGS, SweepReport
from spatialcrime.ui import background, cache, foreground, model_settings, sidebar, text
from spatialcrime.ui.map_widget import show_maps

city, question = sidebar.current(needs_crime=True)
if city.commuting is None:
    text.headline(f"{city.name} has no commuting data.", "This page tests commuting ties as neighbors.", city.simulated)
    st.markdown(
        "On the Cities page, under Update, download it from the Census or upload a LODES origin-destination file."
    )
    st.stop()

top = st.container(key="top")
slider_column, tile_column = st.columns([48, 52], gap="large", vertical_alignment="center")
with slider_column:
    cutoff, cutoffs = sidebar.cutoff_slider(city, question)
neighbors = replace(model_settings.tie_options(city), cutoff=cutoff)
swept = question if can_sweep(question.model) else with_model(question, VERDICT_MODEL, Neighbors())
plan, test = plan_sweep(city, replace(swept, neighbors=str(neighbors)), cutoffs), plan_verdict(city, question)
border, answer = (foreground.answer(city, asked) for asked in (plan.border, plan.by_cutoff[cutoff]))

areas, border_areas = answer.flagged(), border.flagged()
lines = ties.lines(answer.result, cache.commuting_ties(city, neighbors.segment), None)
before, after = (layers.build_layer("fitted", border.result, a, border_areas, USUAL_BAR) for a in (border_areas, areas))
panels = {
    "Shared borders only": maps.paint_state(before),
    f"With ties of more than {cutoff:,} commuters": maps.paint_state(after, ties=lines),
    "The difference": maps.paint_state(layers.difference_layer(areas, border_areas)),
}
show_maps(city, "commuting", panels, 430)
changed = tables.changed_areas(areas, border_areas)
with tile_column:
    text.figures(tiles.against_border(answer.result, border.result, answer.gain_over(border), changed))
text.paragraph(" ".join(sentences.footnotes(answer.result, areas)), "detail")

fits = background.batch("cutoffs", city, [*plan.by_cutoff.values(), *test.by_segment.values()])
tested = {asked: foreground.answer(city, asked) for asked in test.needed}
verdict = judge(test, required_fits(tested, test.needed), cache.retained_by_placebo(city))
placebos = background.batch("placebos", city, test.placebos, start=verdict.awaits_placebos)
verdict = judge(test, required_fits(tested | placebos.outcomes, [*test.needed, *test.placebos]), verdict.retained)
with top:
    text.headline(verdict_report.headline(border.result, verdict), sentences.provenance(answer.result), city.simulated)
    fallback = [] if swept is question else ["The chosen model has no DIC to follow across cutoffs, so this is Leroux."]
    text.notices([*fallback, *sentences.warnings(answer.result)])

sweep, source = SweepReport(plan, fits.outcomes | {plan.border: border}), sentences.full_provenance(answer.result)
st.subheader("Does the cutoff matter?", anchor=False)
background.progress(fits, "Fitting ahead")
text.paragraph(sweep.score_sentence())
for column, measure in zip(st.columns(2, gap="large"), ("elpd", "dic"), strict=True):
    with column:
        text.chart(charts.score_curve(sweep.table, measure, border.result.criteria[measure], cutoff), measure)
st.caption("Bands reach two standard errors each way. Where one covers the dotted line, the two cannot be told apart.")
text.notices(sweep.failures)

effects_tab, steady_tab, network_tab, segment_tab, table_tab = st.tabs(
    ["Coefficients", "Areas that stay high", "The network", "Kinds of commuter", "All cutoffs"]
)
with effects_tab:
    curves = [charts.ratio_curve(sweep.ratios, row, cutoff) for _, row in border.factors.iterrows()]
    text.chart_grid(curves, "ratio")
    st.caption("Rate ratios with 95% intervals." if curves else "The model has no covariates.")
with steady_tab:
    text.paragraph(sweep.stability_sentence())
    text.table_with_download(sweep.stability, "steady areas", source, decimals=1)
with network_tab:
    structures, shares, thirds = network_report.describe(city, neighbors, border.result)
    text.paragraph(thirds)
    for column, name, table in zip(st.columns(2), ("structures", "flows"), (structures, shares), strict=True):
        with column:
            text.paragraph(network_report.TITLES[name], "detail")
            text.table_with_download(table, name, source, decimals=1)
with segment_tab:
    if test.by_segment:
        st.caption(
            "The verdict’s test, repeated for each kind of commuter. With this many tries, one may pass by luck."
        )
        text.table_with_download(verdict_report.segment_table(test, fits.outcomes | tested), "commuters", source)
    else:
        st.caption("This city’s commuting file lacks the LODES columns for wage, age and industry (SE01 to SI03).")
with table_tab:
    text.table_with_download(sweep.table.rename(columns=HEADINGS), "cutoffs", source, decimals=1)

st.subheader("The verdict", anchor=False)
text.paragraph(verdict_report.advice(verdict), "verdict")
text.figures(verdict_report.figures(verdict))
text.bullets(verdict_report.reasons(verdict))
if verdict.helps:
    sidebar.adopt_button("Map it with these ties", city, test.learned)
background.progress(placebos, "Fitting placebo ties")
if verdict.placebo_gains:
    with st.expander("Real and placebo ties"):
        text.table_with_download(verdict_report.placebo_table(verdict), "placebo ties", source, decimals=1)
elif verdict.weight and placebos.job is None:
    st.button("Fit the placebo ties anyway", on_click=placebos.start)
