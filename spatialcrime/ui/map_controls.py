"""The toolbar above a map: what to draw on it."""

from dataclasses import dataclass

import streamlit as st

from spatialcrime.present.layers import LAYERS
from spatialcrime.present.result import USUAL_BAR, Bar

RATIOS, CERTAINTIES = [1.0, 1.25, 1.5, 2.0, 3.0], [0.8, 0.9, 0.95, 0.99]
SPOTS, WELL = "Hot and cold spots", "Well above / below"
DEFINITIONS = (
    "**Fitted** is the model’s estimate of an area’s count, with chance smoothed out. **Relative risk** compares it "
    "with the city’s rate. **Residual** is what the model misses. **Predictive score** is how well each area’s count "
    "is predicted from the others. A **hot spot** is high and gaining on the city over time.\n\nAn area’s **class** "
    "is well above or well below when the model is sure enough that it is this far from the city’s rate:"
)


@dataclass(frozen=True)
class View:
    layer: str
    overlay: str
    ties: bool
    bar: Bar


def choose_view(has_ties: bool, has_trend: bool) -> View:
    layer = st.segmented_control(
        "Layer",
        list(LAYERS),
        default="fitted",
        required=True,
        format_func=LAYERS.__getitem__,
        key="layer",
        label_visibility="collapsed",
        persist_state="session",
    )
    overlay = st.selectbox(
        "Outline",
        [*([SPOTS] if has_trend else []), WELL, "No outlines"],
        key=f"overlay-{has_trend}",
        persist_state="session",
        label_visibility="collapsed",
        width=190,
    )
    ties = st.toggle(
        "Commuting ties",
        key="ties",
        persist_state="session",
        disabled=not has_ties,
        help="Draws the strongest ties above the cutoff. Click an area to see its own.",
    )
    with st.popover("Definitions", type="tertiary"), st.container(width=300):
        st.markdown(DEFINITIONS)
        ratio = st.select_slider(
            "Times the city’s rate", RATIOS, USUAL_BAR.ratio, "{:g}×".format, "ratio", persist_state="session"
        )
        certainty = st.select_slider(
            "Certainty", CERTAINTIES, USUAL_BAR.certainty, "{:.0%}".format, "certainty", persist_state="session"
        )
    return View(layer, overlay, ties, Bar(ratio, certainty))
