"""Where is this crime higher than expected, and what goes with it?"""

from functools import partial

import streamlit as st

from spatialcrime.analyses.risk.view import SPOTS
from spatialcrime.analyses.spots.classes import find_spots
from spatialcrime.results.result import Bar
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import area_panel, effects_panel, map_controls, pymc_check, trend_panels
from spatialcrime.ui.question import sidebar, trend_controls
from spatialcrime.ui.widgets import pinning, text
from spatialcrime.ui.widgets.map_widget import show_map, wait_for_map
from spatialcrime.views import estimates

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city, pymc_check.chosen_engine(city, question))

top, toolbar = st.container(key="top"), st.container(horizontal=True, vertical_alignment="bottom")
map_column, side_column = st.columns([63, 37])
unmapped = partial(text.or_headline, top, city, question, "this map cannot be drawn.")

with unmapped(), side_column, st.spinner("Fitting the model"):
    answer, area = run.fit(question), area_panel.selected(city)
with toolbar:
    options = map_controls.ask(city, trend_controls.has_trend(city, question))
with unmapped():
    view = run.view("risk", question, area_id=area_panel.selected_id(city), **options)
ranked, changed = view.tables["areas"].frame, view.tables["changed"].frame

# The map goes out first, since it is what the room is watching.
with map_column:
    show_map(city, "map", area_panel.with_found(city, view.map), 500, lambda clicked: area_panel.select(city, clicked))
with top:
    pinning.headline(city, view)
with side_column, st.container(key="risk-side"):
    text.figures(view.tiles)
    bar = Bar(options["ratio"], options["certainty"])
    area_panel.finder(city)
    if area is not None:
        area_panel.details(city, answer.result, answer.flagged(bar), area, bar)
    elif options["overlay"] == SPOTS:
        spots = run.need(find_spots(question))
        trend_panels.watch_list(city, spots, spots.flagged(), is_narrow=True)
    else:
        area_panel.ranked_list(city, answer.flagged(bar))
text.paragraph(" ".join(view.footnotes), "detail")
wait_for_map()

factors = run.view("factors", question)
with text.section("What goes with it"):
    pinning.button(city, factors)
effects_panel.show(run, factors, view.footnotes)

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
    text.table_with_download(view.tables["model"].frame, "model figures", view.source, decimals=3, blank="")
    text.bullets(estimates.priors_in_use(answer.result), "detail")
with pymc_tab:
    pymc_check.panel(run, question)
