"""Where is this crime higher than expected, and what goes with it?"""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.comparison import score_gain
from spatialcrime.errors import InputError
from spatialcrime.present import maps, sentences, tables, ties, tiles
from spatialcrime.present.layers import LAYERS, build_layer
from spatialcrime.present.result import USUAL_BAR, Bar
from spatialcrime.ui import area_panel, cache, second_opinion, sidebar, text
from spatialcrime.ui.map_widget import show_map

city, question = sidebar.current()
if not question.crimes:
    raise InputError("Choose a crime in the sidebar.")

top = st.container(key="top")
with st.container(horizontal=True, vertical_alignment="center", key="toolbar"):
    layer_key = st.segmented_control(
        "Layer",
        list(LAYERS),
        default="fitted",
        required=True,
        format_func=LAYERS.__getitem__,
        key="layer",
        label_visibility="collapsed",
        persist_state="session",
    )
    show_overlay = st.toggle("Well above / below", True, key="overlay", persist_state="session")
    show_ties = st.toggle("Commuting ties", key="ties", persist_state="session", disabled=city.commuting is None)
    with st.popover("Key", type="tertiary", icon=":material/tune:"):
        st.markdown(
            "**Fitted** is the model’s estimate of each area’s count, with chance smoothed out. **Relative risk** "
            "compares that with the city’s rate. **Residual** is what the model misses. An area is **well above** or "
            "**well below** when the model is this sure that it differs from the city’s rate by this much:"
        )
        bar = Bar(
            st.select_slider(
                "Times the city’s rate",
                [1.0, 1.25, 1.5, 2.0, 3.0],
                USUAL_BAR.ratio,
                "{:g}×".format,
                "ratio",
                persist_state="session",
            ),
            st.select_slider(
                "Certainty",
                [0.8, 0.9, 0.95, 0.99],
                USUAL_BAR.certainty,
                "{:.0%}".format,
                "certainty",
                persist_state="session",
            ),
        )
map_column, side_column = st.columns([63, 37])

with side_column, st.spinner("Fitting the model"):
    fast, baseline = cache.answer(city, question), cache.border_only(city, question)
answer = second_opinion.chosen(fast)
result, areas, baseline_areas = answer.result, answer.flagged(bar), baseline.flagged(bar)
area = area_panel.selected(city)

with map_column:
    lines, line_label = (
        ties.lines(result, cache.commuting_ties(city), area) if show_ties or area is not None else ([], "")
    )
    layer = build_layer(layer_key, result, areas, baseline_areas, bar)
    flags = areas["flag"] if show_overlay else None
    state = maps.paint_state(layer, flags, sentences.benchmark(result), lines, line_label, area)
    show_map(city, state, 500, lambda clicked: area_panel.select(city, clicked))

with top:
    text.headline(sentences.headline(result, areas), sentences.provenance(result), city.simulated)
    for warning in sentences.warnings(result):
        text.paragraph(warning, "notice")

changed = tables.changed_areas(areas, baseline_areas)
with side_column:
    if fast is baseline:
        text.figures(tiles.overview(result, areas))
    else:
        text.figures(tiles.against_border(result, baseline.result, score_gain(answer.fit, baseline.fit), changed))
    if area is None:
        area_panel.ranked_list(city, areas, 412)
    else:
        area_panel.details(city, result, areas, area, bar)

source = sentences.full_provenance(result)
text.paragraph(" ".join(sentences.footnotes(result)), "detail")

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
    st.dataframe(tables.side_by_side(versions), hide_index=True)
    text.download(answer.ratios, "coefficients", source)

st.subheader("The details", anchor=False)
areas_tab, changed_tab, model_tab, pymc_tab = st.tabs(["All areas", "Changed class", "Model", "Check with PyMC"])
with areas_tab:
    ranked = tables.ranked_areas(areas)
    st.dataframe(ranked.round(2), hide_index=True, placeholder="–")
    text.download(ranked, "areas", source)
with changed_tab:
    if changed.empty:
        st.caption("When other neighbors move an area into or out of well above or well below, it is listed here.")
    else:
        st.dataframe(changed, hide_index=True)
        text.download(changed, "changed areas", source)
with model_tab:
    figures = tables.model_figures(result)
    text.paragraph(source, "detail")
    st.dataframe(figures.round(3), hide_index=True, placeholder="")
    text.download(figures, "model figures", source)
with pymc_tab:
    second_opinion.panel(fast)
