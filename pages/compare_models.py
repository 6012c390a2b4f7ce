"""Which model should I trust?"""

import streamlit as st

from spatialcrime.analyses.ranking import plan_comparison
from spatialcrime.models.catalog import MODELS
from spatialcrime.present import charts, comparison_report, maps, sentences
from spatialcrime.present.comparison_report import ComparisonReport
from spatialcrime.present.layers import build_layer
from spatialcrime.present.result import USUAL_BAR
from spatialcrime.ui import background, controls, foreground, sidebar, text
from spatialcrime.ui.map_widget import show_maps

city, question = sidebar.current(needs_crime=True)
plan = plan_comparison(city, question)
baseline = foreground.answer(city, plan.baseline)
fits = background.batch("models", city, plan.quickest_first())
report = ComparisonReport(plan, fits.outcomes | {plan.baseline: baseline})
source = sentences.full_provenance(baseline.result, of_one_model=False)

with st.container(key="top"):
    text.headline(report.headline(), sentences.scope(baseline.result), city.simulated)
    text.notices(sentences.data_warnings(baseline.result))
background.progress(fits, "Fitting every model")

chart_column, words_column = st.columns([66, 34], gap="large")
with chart_column:
    text.chart(charts.standings(report.leaders()), "standings")
with words_column:
    text.bullets([comparison_report.ABOUT_TIES, report.clustering()])
    if report.ranking and not fits.missing:
        text.paragraph(MODELS[report.ranking.recommended.model].use_when, "verdict")
        sidebar.adopt_button("Map it with this model", city, report.ranking.recommended)

st.subheader("Every model", anchor=False)
text.sheet(report.shown(ranked=True), comparison_report.DECIMALS, comparison_report.TIPS)
text.paragraph(comparison_report.HOW_TO_READ, "detail")
with st.container():
    text.notices(report.failures)
    if len(unranked := report.shown(ranked=False)):
        with st.expander("The linear models, which cannot be ranked against these"):
            st.caption("They model log rates, not counts. Their AICs compare with one another and with nothing else.")
            text.sheet(unranked, comparison_report.DECIMALS, comparison_report.TIPS)
    text.download(report.table, "model comparison", source)
if not report.answers or (fits.missing and fits.job and not fits.job.failure):
    st.stop()

st.subheader("Side by side", anchor=False)
labels = {asked: comparison_report.label(asked) for asked in report.order}
chosen = []
for number, (column, first) in enumerate(zip(st.columns(3), report.worth_mapping(), strict=True)):
    with column:
        chosen.append(controls.choose(city, f"Map {number + 1}", labels, first, variant=str(hash((plan, first)))))
answers = [report.answers[asked] for asked in chosen]
anchor = answers[0].flagged()
states = [maps.paint_state(build_layer("fitted", a.result, a.flagged(), anchor, USUAL_BAR)) for a in answers]
show_maps(city, "compare", states, 400)
text.chart_grid([charts.observed_against_fitted(answer.flagged()) for answer in answers], "scatter")
st.caption("A model with an effect for every area always hugs the line, so judge by the score above, not by this.")

st.subheader("Do the models agree on what goes with crime?", anchor=False)
if baseline.factors.empty:
    st.caption("The models have no covariates. Add some under Model settings, in the sidebar.")
else:
    with st.container(width=320):
        neighbors = controls.choose(city, "Under these neighbors", report.neighbor_choices(), "border")
    text.paragraph(report.confounding(neighbors))
    if ratios := report.ratios(neighbors):
        text.chart_grid([charts.across_models(ratios, name) for name in baseline.factors.index], "models", 2)
        text.download(report.ratio_table(), "coefficients by model", source)
