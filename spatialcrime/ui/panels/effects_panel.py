"""A model's city-wide effects: sentences, a forest plot and the table."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from spatialcrime.city.city import City
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.ui.jobs import foreground
from spatialcrime.ui.widgets import text
from spatialcrime.views import estimates, sentences
from spatialcrime.views.view import View


def show(city: City, question: Question, answer: Answer, view: View, said: Sequence[str] = ()) -> None:
    """`said` has the footnotes that the page already shows."""
    result, source = answer.result, sentences.full_provenance(answer.result)
    if answer.factors.empty:
        st.caption("The model has no factors. Add some under Model settings, in the sidebar.")
        return
    words_column, chart_column = st.columns(2, gap="large", vertical_alignment="center")
    with words_column:
        text.bullets(view.findings)
        text.paragraph(" ".join(note for note in view.footnotes if note not in said), "detail")
    with chart_column:
        text.chart(answer.forest_plot, "forest")
    versions = {estimates.WITH_INTERVAL: answer.ratios}
    if result.areas["filled_in"].any() and st.toggle(
        "Compare with leaving out the areas that lack a factor",
        key="complete",
        help="Such areas are usually filled in from their neighbors. This shows whether that matters.",
    ):
        with text.plain_errors():
            versions["Complete areas only"] = foreground.answer(city, replace(question, complete_cases=True)).ratios
    text.table(estimates.side_by_side(versions))
    text.download(answer.ratios, "coefficients", source)
    if len(spillovers := estimates.spillovers(result)):
        st.caption("Spillover is what an area gets when the factor is one step higher in all the other areas.")
        text.table_with_download(spillovers, "spillover effects", source)
