"""A model's city-wide effects: sentences, a forest plot and the table."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from spatialcrime.engine.fit import FAST
from spatialcrime.runner import Runner
from spatialcrime.ui.address import linked
from spatialcrime.ui.widgets import text
from spatialcrime.views import estimates
from spatialcrime.views.view import View


def show(run: Runner, view: View, said: Sequence[str] = ()) -> None:
    """`view` is of the kind "factors", and `said` has the footnotes that the page already shows."""
    question, ratios = view.recipe.question, view.tables["coefficients"].frame
    if not view.charts:
        st.caption("The model has no factors. Add some under Model settings, in the sidebar.")
        return
    words_column, chart_column = st.columns(2, gap="large", vertical_alignment="center")
    with words_column:
        text.bullets(view.findings)
        text.paragraph(" ".join(note for note in view.footnotes if note not in said), "detail")
    with chart_column:
        text.chart(view.charts[0], "forest")
    versions = {estimates.WITH_INTERVAL: ratios}
    link = linked(run.city, "compare-complete", [False, True], False)
    if run.fit(question).result.areas["filled_in"].any() and st.toggle(
        "Compare with leaving out the areas that lack a factor",
        link.value,
        help="Such areas are usually filled in from their neighbors. This shows whether that matters.",
        **link.control,
    ):
        with text.plain_errors():
            complete = run.using(FAST).fit(replace(question, complete_cases=True))
            versions["Complete areas only"] = estimates.rate_ratios(complete.result)
    text.sheet(estimates.side_by_side(versions))
    text.download(ratios, "coefficients", view.source)
    if len(spillovers := view.tables["spillovers"].frame):
        st.caption("Spillover is what an area gets when the factor is one step higher in all the other areas.")
        text.table_with_download(spillovers, "spillover effects", view.source)
