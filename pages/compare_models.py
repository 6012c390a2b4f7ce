"""Which model should I trust?"""

import streamlit as st

from spatialcrime.analyses.compare import standings
from spatialcrime.analyses.compare.ranking import plan_comparison
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import controls, pinning, text
from spatialcrime.ui.widgets.map_widget import show_maps
from spatialcrime.views import charts
from spatialcrime.views.estimates import chosen_factors

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city)
plan = plan_comparison(city, question)
baseline = run.fit(plan.baseline)
fits = run.in_background("models", plan.quickest_first())
report = standings.compare_models(run, plan)
view = run.view("models", question)

with st.container(key="top"):
    pinning.headline(city, view)
fits.show_progress("Fitting every model")

chart_column, words_column = st.columns([66, 34], gap="large")
with chart_column:
    text.chart(view.charts[0], "standings")
with words_column:
    text.bullets([standings.ABOUT_TIES, *view.findings])
    if report.ranking and not fits.missing:
        text.paragraph(MODELS[report.ranking.recommended.model].use_when, "verdict")
        sidebar.adopt_button("Map it with this model", city, report.ranking.recommended)

with st.expander("Every model’s scores"):
    text.sheet(view.tables["ranked"].frame, standings.DECIMALS, standings.TIPS)
    text.paragraph(standings.HOW_TO_READ, "detail")
with st.container():
    text.notices(report.failures)
    if len(unranked := view.tables["linear"].frame):
        with st.expander("The linear models, which cannot be ranked against these"):
            st.caption("They model log rates, not counts. Their AICs compare with one another and with nothing else.")
            text.sheet(unranked, standings.DECIMALS, standings.TIPS)
    text.download(report.for_download(), "model comparison", view.source)
if not report.answers or (fits.missing and fits.job and not fits.job.failure):
    st.stop()

heading = text.section("Side by side")
labels = {asked: standings.label(asked) for asked in report.order}
chosen = []
for number, (column, first) in enumerate(zip(st.columns(3), report.worth_mapping(), strict=True), 1):
    with column:
        tip = "The model to map below."
        chosen.append(
            controls.choose_linked(city, f"map{number}", f"Map {number}", labels, first, tip, standings.label)
        )
maps = run.view("side", question, chosen=[asked.to_parameters() for asked in chosen])
show_maps(city, "compare", list(maps.maps.values()), 400)
with heading:
    pinning.button(city, maps)
text.chart_grid([charts.observed_against_fitted(report.answers[asked].flagged()) for asked in chosen], "scatter")
st.caption("A model with an effect for every area always hugs the line, so judge by the score above, not by this.")

st.subheader("Do the models agree on what goes with crime?", anchor=False)
if chosen_factors(baseline.result).empty:
    st.caption("The models have no factors. Add some under Model settings, in the sidebar.")
else:
    with st.container(width=320):
        tip = "The charts compare the models that use these neighbors."
        neighbors = controls.choose_linked(
            city, "under", "Under these neighbors", report.neighbor_choices(), "border", tip
        )
    text.paragraph(report.confounding(neighbors))
    if ratios := report.ratios(neighbors):
        text.chart_grid(
            [charts.across_models(ratios, name) for name in chosen_factors(baseline.result).index], "models", 2
        )
        text.download(report.ratio_table(), "coefficients by model", view.source)
