"""Hot and cold spots on the Risk map. They are fitted after the page is drawn, so the map never waits for them."""

from dataclasses import dataclass, field, replace

import pandas as pd
import streamlit as st

from spatialcrime.analyses.question import Question
from spatialcrime.cities.city import City
from spatialcrime.present import spots_report
from spatialcrime.present.spots import Spots
from spatialcrime.present.trends import spots_task
from spatialcrime.ui import cache, foreground, text

_LAST = "last-spots"


@dataclass(frozen=True)
class Overlay:
    marks: dict[str, pd.Series] = field(default_factory=dict)
    sentence: str = ""


def known(city: City, question: Question) -> Overlay:
    """While only the neighbors have changed, the last spots stay up, so that the map does not flash."""
    subject = city.fingerprint, replace(question, neighbors="")
    if isinstance(spots := cache.recall(city, spots_task(question)), Spots):
        areas = spots.flagged()
        overlay = Overlay(spots_report.spot_overlays(spots, areas, dated=True), spots_report.overlay_sentence(areas))
        st.session_state[_LAST] = {subject: overlay}
    return st.session_state.get(_LAST, {}).get(subject, Overlay())


def catch_up(city: City, question: Question) -> None:
    """Call it last."""
    was_known = cache.recall(city, spots_task(question)) is not None
    with text.plain_errors():
        foreground.result(city, spots_task(question))
        if not was_known:
            st.rerun()
