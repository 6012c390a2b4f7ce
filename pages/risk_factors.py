"""What is associated with this crime, and does that differ across the city?"""

import streamlit as st

from spatialcrime.analyses.factors import heat, wording
from spatialcrime.analyses.factors.local_models import plan_factors
from spatialcrime.analyses.factors.views import varying_fits
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.ui import address
from spatialcrime.ui.jobs.page_runner import PageRunner
from spatialcrime.ui.panels import effects_panel, trend_panels
from spatialcrime.ui.question import sidebar
from spatialcrime.ui.widgets import controls, pinning, text
from spatialcrime.ui.widgets.map_widget import show_map, show_maps
from spatialcrime.views import sentences

city, question = sidebar.current(needs_crime=True)
run = PageRunner(city)
answer, plan = run.fit(question), plan_factors(question)
result, source = answer.result, sentences.full_provenance(answer.result)
fits = run.in_background("local", plan.quickest_first() if result.measures else [])
svc, _ = varying_fits(run, question)

view = run.view("factors", question, with_local=svc is not None)
with st.container(key="top"):
    pinning.headline(city, view)
with st.container():
    effects_panel.show(run, view)

if result.measures:
    heading = text.section("Does a factor matter more in some places?")
    fits.show_progress("Fitting the local models")
    factor_column, model_column = st.columns(2)
    with factor_column:
        factors = {name: measure.label for name, measure in result.measures.items()}
        tip = "The one whose link with crime is mapped."
        name = controls.choose_linked(city, "factor", "Factor", factors, wording.worth_mapping(svc), tip)
    with model_column:
        names = {key: MODELS[key].name for key in plan.by_model}
        model = controls.choose_linked(
            city, "local", "Local model", names, question.model, "Two ways to let a link vary."
        )
    with st.container(), text.plain_errors():
        if run.fits([plan.by_model[model]]):
            local = run.view("local", question, factor=name, model=model)
            text.paragraph(local.headline, "verdict")
            show_maps(city, "local", local.maps, 430)
            text.paragraph(" ".join([f"{local.provenance}.", *local.footnotes]), "detail")
            text.table(local.tables["summary"].frame, blank="")
            with st.container(horizontal=True):
                for table in local.tables.values():
                    text.download(table.frame, table.name.lower(), local.source)
            with heading:
                pinning.button(city, local)

trend_panels.screen_section(run, question)

heading = text.section("Where the incidents are")
with st.container(), text.plain_errors():
    places = heat.place_layers(city)
    layers = list(places)[:1]
    if places:
        link, tip = address.linked_list(city, "places", places, layers), "Drawn as dots over the incidents."
        layers = st.multiselect(
            "Places", places, link.value, places.__getitem__, help=tip, placeholder="None", **link.control
        )
    with st.spinner("Drawing the heat map"):
        incidents = run.view("heat", question, places=layers)
    show_map(city, "heat", incidents.map, 500)
    text.paragraph(" ".join(incidents.footnotes), "detail")
    with heading:
        pinning.button(city, incidents)

st.subheader("Checks", anchor=False)
describe_tab, overlap_tab, prior_tab = st.tabs(["Descriptive statistics", "Correlation and VIF", "Prior sensitivity"])
with describe_tab:
    text.table_with_download(
        wording.descriptives(answer.data.values, result), "descriptive statistics", source, decimals=1
    )
with overlap_tab:
    if len(result.measures) < 2:
        st.caption("With two factors or more, this shows how much they overlap.")
    else:
        overlap = wording.overlap(result)
        text.notices(warnings := wording.overlap_warnings(*overlap))
        text.paragraph("" if warnings else wording.NO_OVERLAP)
        text.table_with_download(wording.overlap_table(*overlap), "correlations", source)
with prior_tab, text.plain_errors():
    if result.measures and not fits.missing:
        table, finding = wording.sensitivity({bound: run.fit(asked).result for bound, asked in plan.by_bound.items()})
        text.paragraph(finding)
        text.table_with_download(table, "prior sensitivity", sentences.full_provenance(result, of_one_model=False))
    st.caption(wording.ABOUT_BOUNDS)
