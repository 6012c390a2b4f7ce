"""The toolbar above a map: what to draw on it."""

from typing import Any

import streamlit as st

from spatialcrime.analyses.risk.view import SPOTS, WELL
from spatialcrime.city.city import City
from spatialcrime.results.result import USUAL_BAR
from spatialcrime.ui.address import linked
from spatialcrime.ui.widgets.controls import choose_linked
from spatialcrime.views.layers import LAYERS

RATIOS, CERTAINTIES = [1.0, 1.25, 1.5, 2.0, 3.0], [0.8, 0.9, 0.95, 0.99]
OVERLAYS = {WELL: "Well above / below", SPOTS: "Hot and cold spots", "": "No outlines"}
_ABOUT_LAYERS = (
    "**Observed** is the count on record. **Fitted** is the model’s estimate of it, with chance smoothed out. "
    "**Relative risk** compares that with the city’s rate. **Residual** is what the model misses."
)
DEFINITIONS = (
    f"{_ABOUT_LAYERS} **Predictive score** is how well each area’s count is predicted from the others. A **hot spot** "
    "is high and gaining on the city over time.\n\nAn area is **well above** or **well below** when its count agrees "
    "and the model is sure enough that it is this far from the city’s rate:"
)


def ask(city: City, has_trend: bool) -> dict[str, Any]:
    """The options of the view "risk"."""
    link = linked(city, "color", LAYERS, "fitted")
    layer = st.segmented_control(
        "Color by",
        list(LAYERS),
        default=link.value,
        required=True,
        format_func=LAYERS.__getitem__,
        help=_ABOUT_LAYERS,
        **link.control,
    )
    overlays = {key: label for key, label in OVERLAYS.items() if has_trend or key != SPOTS}
    tip = "Hatching marks the high areas, and dots the low ones. Definitions says what it takes to be marked."
    overlay = choose_linked(city, "outline", "Outline", overlays, WELL, tip, width=190)
    switch = linked(city, "ties", [False, True], False)
    tip = "Draws the strongest ties above the cutoff. Click an area to see its own."
    ties = st.toggle("Commuting ties", switch.value, help=tip, disabled=city.commuting is None, **switch.control)

    def slider(name: str, label: str, stops: list[float], usual: float, pattern: str, tip: str) -> float:
        stop = linked(city, name, stops, usual, "{:g}".format)
        return st.select_slider(label, stops, stop.value, pattern.format, help=tip, **stop.control)

    with st.popover("Definitions", type="tertiary", help="What the layers and outlines mean"), st.container(width=300):
        st.markdown(DEFINITIONS)
        tips = "Well below is as far the other way.", "Lower flags more areas, and more of them falsely."
        ratio = slider("ratio", "Times the city’s rate", RATIOS, USUAL_BAR.ratio, "{:g}×", tips[0])
        certainty = slider("certainty", "Certainty", CERTAINTIES, USUAL_BAR.certainty, "{:.0%}", tips[1])
    return {"layer": layer, "overlay": overlay, "with_ties": ties, "ratio": ratio, "certainty": certainty}
