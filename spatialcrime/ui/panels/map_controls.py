"""The toolbar above a map: what to draw on it."""

from typing import Any

import streamlit as st

from spatialcrime.analyses.risk.view import SPOTS, WELL
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.views.layers import LAYERS

RATIOS, CERTAINTIES = [1.0, 1.25, 1.5, 2.0, 3.0], [0.8, 0.9, 0.95, 0.99]
OVERLAYS = {SPOTS: "Hot and cold spots", WELL: "Well above / below", "": "No outlines"}
_ABOUT_LAYERS = (
    "**Observed** is the count on record. **Fitted** is the model’s estimate of it, with chance smoothed out. "
    "**Relative risk** compares that with the city’s rate. **Residual** is what the model misses."
)
DEFINITIONS = (
    f"{_ABOUT_LAYERS} **Predictive score** is how well each area’s count is predicted from the others. A **hot spot** "
    "is high and gaining on the city over time.\n\nAn area is **well above** or **well below** when its count agrees "
    "and the model is sure enough that it is this far from the city’s rate:"
)


def ask(has_ties: bool, has_trend: bool) -> dict[str, Any]:
    """The options of `area_views.risk`."""
    layer = st.segmented_control(
        "Color by",
        list(LAYERS),
        default="fitted",
        required=True,
        format_func=LAYERS.__getitem__,
        key="layer",
        help=_ABOUT_LAYERS,
        persist_state="session",
    )
    overlay = st.selectbox(
        "Outline",
        [key for key in OVERLAYS if has_trend or key != SPOTS],
        format_func=OVERLAYS.__getitem__,
        key=f"overlay-{has_trend}",
        persist_state="session",
        help="Hatching marks the high areas, and dots the low ones. Definitions says what it takes to be marked.",
        width=190,
    )
    ties = st.toggle(
        "Commuting ties",
        key="ties",
        persist_state="session",
        disabled=not has_ties,
        help="Draws the strongest ties above the cutoff. Click an area to see its own.",
    )
    with st.popover("Definitions", type="tertiary", help="What the layers and outlines mean"), st.container(width=300):
        st.markdown(DEFINITIONS)
        ratio = st.select_slider(
            "Times the city’s rate",
            RATIOS,
            USUAL_BAR.ratio,
            "{:g}×".format,
            "ratio",
            "Well below is as far the other way.",
            persist_state="session",
        )
        certainty = st.select_slider(
            "Certainty",
            CERTAINTIES,
            USUAL_BAR.certainty,
            "{:.0%}".format,
            "certainty",
            "Lower flags more areas, and more of them falsely.",
            persist_state="session",
        )
    return {"layer": layer, "overlay": overlay, "with_ties": ties, "ratio": ratio, "certainty": certainty}
