"""Where is this crime higher than expected, and what goes with it?"""

import streamlit as st

from spatialcrime.present import estimates, maps, sentences, tables, ties, tiles
from spatialcrime.present.layers import build_layer, well_overlays
from spatialcrime.ui import (
    area_panel,
    cache,
    effects_panel,
    foreground,
    second_opinion,
    sidebar,
    spot_overlay,
    text,
    trend_controls,
)
from spatialcrime.ui.map_controls import SPOTS, WELL, choose_view
from spatialcrime.ui.map_widget import show_map

city, question = sidebar.current(needs_crime=True)

top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="center")
map_column, side_column = st.columns([63, 37])

with side_column, st.spinner("Fitting the model"):
    fast, baseline = foreground.answer(city, question), foreground.border_only(city, question)
answer = second_opinion.chosen(fast)
result, area = answer.result, area_panel.selected(city)
with toolbar:
    view = choose_view(city.commuting is not None, trend_controls.has_trend(city, question))
areas, baseline_areas = answer.flagged(view.bar), baseline.flagged(view.bar)
spots = spot_overlay.known(city, question) if view.overlay == SPOTS else spot_overlay.Overlay()

# The map goes out first, since it is what the room is watching.
with map_column:
    layer = build_layer(view.layer, result, areas, baseline_areas, view.bar)
    commuting = cache.commuting_ties(city, result.neighbors.segment)
    lines = ties.lines(result, commuting, area) if view.ties or area is not None else ties.NO_LINES
    state = maps.paint_state(layer, well_overlays(result, areas) if view.overlay == WELL else spots.marks, lines, area)
    show_map(city, "map", state, 500, lambda clicked: area_panel.select(city, clicked))

with top:
    finding = f"{sentences.headline(result, areas, brief=view.overlay == SPOTS)} {spots.sentence}".strip()
    text.headline(finding, sentences.provenance(result), city.simulated)
    text.notices(sentences.warnings(result))

ranked, changed = tables.ranked_areas(areas), tables.changed_areas(areas, baseline_areas)
with side_column:
    if fast is baseline:
        text.figures(tiles.overview(result, areas))
    else:
        text.figures(tiles.against_border(result, baseline.result, answer.gain_over(baseline), changed))
    if area is None:
        area_panel.ranked_list(city, areas, ranked, 412)
    else:
        area_panel.details(city, result, areas, area, view.bar)

source = sentences.full_provenance(result)
text.paragraph(" ".join(sentences.footnotes(result, areas)), "detail")
overlay_notes = st.container()

st.subheader("What goes with it", anchor=False)
effects_panel.show(city, question, answer)

st.subheader("The details", anchor=False)
areas_tab, changed_tab, model_tab, pymc_tab = st.tabs(["All areas", "Changed class", "Model", "Check with PyMC"])
with areas_tab:
    text.table_with_download(ranked, "areas", source)
with changed_tab:
    if changed.empty:
        st.caption("When other neighbors move an area into or out of well above or well below, it is listed here.")
    else:
        text.table_with_download(changed, "changed areas", source)
with model_tab:
    text.paragraph(source, "detail")
    text.table_with_download(estimates.model_figures(result), "model figures", source, decimals=3, blank="")
    text.bullets(estimates.priors_in_use(result), "detail")
with pymc_tab:
    second_opinion.panel(fast)

if view.overlay == SPOTS:
    with overlay_notes:
        spot_overlay.catch_up(city, question)
