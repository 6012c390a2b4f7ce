"""Where is this crime higher than expected, and what goes with it?"""

from dataclasses import replace

import streamlit as st

from spatialcrime.analyses.risk.view import SPOTS
from spatialcrime.results.result import Bar
from spatialcrime.ui.jobs import foreground
from spatialcrime.ui.panels import area_panel, effects_panel, map_controls, pymc_check, spot_overlay
from spatialcrime.ui.question import sidebar, trend_controls
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import give_head_start, show_map
from spatialcrime.views import estimates

city, question = sidebar.current(needs_crime=True)

top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="bottom")
map_column, side_column = st.columns([63, 37])

with side_column, st.spinner("Fitting the model"):
    fast, baseline = foreground.answer(city, question), foreground.border_only(city, question)
answer, area = pymc_check.chosen(fast), area_panel.selected(city)
with toolbar:
    options = map_controls.ask(city.commuting is not None, trend_controls.has_trend(city, question))
settled = options["overlay"] != SPOTS or spot_overlay.is_current(city, question)
so_far = {question: answer} | spot_overlay.so_far(city, question)
view = pinning.view(city, "risk", question, so_far, area_id=area_panel.selected_id(city), **options)
ranked, changed = view.table("All areas"), view.table("Changed by the neighbors")

# The map goes out first, since it is what the room is watching.
with map_column:
    show_map(city, "map", view.map, 500, lambda clicked: area_panel.select(city, clicked))
with top:
    pinning.headline(city, replace(view, unfinished=not settled))
with side_column:
    text.figures(view.tiles)
    bar = Bar(options["ratio"], options["certainty"])
    if area is None:
        area_panel.ranked_list(city, answer.flagged(bar), 412)
    else:
        area_panel.details(city, answer.result, answer.flagged(bar), area, bar)
text.paragraph(" ".join(view.footnotes), "detail")
overlay_notes = st.container()
give_head_start()

factors = pinning.view(city, "factors", question, so_far)
with text.section("What goes with it"):
    pinning.button(city, factors)
effects_panel.show(city, question, answer, factors, view.footnotes)

st.subheader("The details", anchor=False)
areas_tab, changed_tab, model_tab, pymc_tab = st.tabs(
    ["All areas", "Changed by the neighbors", "Model", "Check with PyMC"]
)
with areas_tab:
    text.table_with_download(ranked, "areas", view.source)
with changed_tab:
    st.caption("Areas that join or leave well above or well below when the neighbors are other than shared borders.")
    if len(changed):
        text.table_with_download(changed, "changed areas", view.source)
with model_tab:
    text.paragraph(view.source, "detail")
    text.table_with_download(estimates.model_figures(answer.result), "model figures", view.source, decimals=3, blank="")
    text.bullets(estimates.priors_in_use(answer.result), "detail")
with pymc_tab:
    pymc_check.panel(fast)

if options["overlay"] == SPOTS:
    with overlay_notes:
        spot_overlay.catch_up(city, question, settled)
