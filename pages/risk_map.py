"""Where is this crime higher than expected, and what goes with it?"""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.comparison import score_gain
from spatialcrime.errors import InputError
from spatialcrime.present import maps, sentences, tables, ties, tiles
from spatialcrime.present.layers import build_layer
from spatialcrime.ui import area_panel, cache, second_opinion, sidebar, text
from spatialcrime.ui.map_controls import choose_view
from spatialcrime.ui.map_widget import show_map

city, question = sidebar.current()
if not question.crimes:
    raise InputError("Choose a crime in the sidebar.")

top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="center")
map_column, side_column = st.columns([63, 37])

with side_column, st.spinner("Fitting the model"):
    fast, baseline = cache.answer(city, question), cache.border_only(city, question)
answer = second_opinion.chosen(fast)
result, area = answer.result, area_panel.selected(city)
with toolbar:
    view = choose_view(has_ties=city.commuting is not None)
areas, baseline_areas = answer.flagged(view.bar), baseline.flagged(view.bar)

# The map goes out first, since it is what the room is watching.
with map_column:
    layer = build_layer(view.layer, result, areas, baseline_areas, view.bar)
    lines = ties.lines(result, cache.commuting_ties(city), area) if view.ties or area is not None else ties.NO_LINES
    state = maps.paint_state(layer, areas["flag"] if view.overlay else None, sentences.benchmark(result), lines, area)
    show_map(city, state, 500, lambda clicked: area_panel.select(city, clicked))

with top:
    text.headline(sentences.headline(result, areas), sentences.provenance(result), city.simulated)
    for warning in sentences.warnings(result):
        text.paragraph(warning, "notice")

ranked, changed = tables.ranked_areas(areas), tables.changed_areas(areas, baseline_areas)
with side_column:
    if fast is baseline:
        text.figures(tiles.overview(result, areas))
    else:
        text.figures(tiles.against_border(result, baseline.result, score_gain(answer.fit, baseline.fit), changed))
    if area is None:
        area_panel.ranked_list(city, areas, ranked, 412)
    else:
        area_panel.details(city, result, areas, area, view.bar)

source = sentences.full_provenance(result)
text.paragraph(" ".join(sentences.footnotes(result, areas)), "detail")

st.subheader("What goes with it", anchor=False)
if answer.forest_plot is None:
    st.caption("The model has no covariates. Add some under Model settings, in the sidebar.")
else:
    words_column, chart_column = st.columns(2, gap="large", vertical_alignment="center")
    with words_column:
        text.bullets(answer.findings)
        st.caption("These are associations, not causes, each with the other factors held equal.")
    chart_column.plotly_chart(answer.forest_plot, config={"displayModeBar": False}, key="forest")
    versions = {"Rate ratio (95% interval)": answer.ratios}
    if areas["filled_in"].any() and st.toggle(
        "Compare with leaving out the areas that lack a covariate", key="complete"
    ):
        with text.plain_errors():
            versions["Complete areas only"] = cache.answer(city, replace(question, complete_cases=True)).ratios
    text.table(tables.side_by_side(versions))
    text.download(answer.ratios, "coefficients", source)

st.subheader("The details", anchor=False)
areas_tab, changed_tab, model_tab, pymc_tab = st.tabs(["All areas", "Changed class", "Model", "Check with PyMC"])
with areas_tab:
    text.table(ranked)
    text.download(ranked, "areas", source)
with changed_tab:
    if changed.empty:
        st.caption("When other neighbors move an area into or out of well above or well below, it is listed here.")
    else:
        text.table(changed)
        text.download(changed, "changed areas", source)
with model_tab:
    figures = tables.model_figures(result)
    text.paragraph(source, "detail")
    text.table(figures, decimals=3, blank="")
    text.download(figures, "model figures", source)
with pymc_tab:
    second_opinion.panel(fast)
