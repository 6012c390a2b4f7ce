"""Work that is kept between reruns and shared by all visitors. Nothing returned from here may be changed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import Study, fit_study, prepare
from spatialcrime.cities import catalog
from spatialcrime.cities.city import City
from spatialcrime.inference.fit import Fit
from spatialcrime.neighbors import rules
from spatialcrime.present import charts, tables
from spatialcrime.present.masking import publish
from spatialcrime.present.result import Bar, Result

KEPT_ANSWERS = 100
BY_IDENTITY: dict[str | type, Callable[[Any], Any]] = {City: lambda city: city.fingerprint, Question: repr}


@dataclass(frozen=True, eq=False)
class Answer:
    study: Study
    fit: Fit
    result: Result
    ratios: pd.DataFrame
    findings: list[str]
    forest_plot: go.Figure | None
    _flagged: dict[Bar, pd.DataFrame]

    def flagged(self, bar: Bar) -> pd.DataFrame:
        if bar not in self._flagged:
            self._flagged[bar] = self.result.flagged(bar)
        return self._flagged[bar]


def answer_from(study: Study, fit: Fit) -> Answer:
    result = publish(study, fit)
    ratios = tables.rate_ratios(result)
    chosen = tables.chosen_factors(result, ratios)
    return Answer(
        study, fit, result, ratios, list(chosen["Meaning"]), charts.forest_plot(chosen) if len(chosen) else None, {}
    )


def city(name: str) -> City:
    with st.spinner("Opening the city"):
        return _city(name, catalog.revision(name))


@st.cache_resource(max_entries=8, show_spinner=False)
def _city(name: str, revision: int) -> City:
    return catalog.load_city(name)


@st.cache_resource(max_entries=KEPT_ANSWERS, show_spinner=False, hash_funcs=BY_IDENTITY)
def answer(city: City, question: Question) -> Answer:
    study = prepare(city, question)
    return answer_from(study, fit_study(study))


def border_only(city: City, question: Question) -> Answer:
    return answer(city, replace(question, neighbors="border"))


@st.cache_resource(max_entries=8, show_spinner=False, hash_funcs=BY_IDENTITY)
def commuting_ties(city: City) -> pd.DataFrame | None:
    return None if city.commuting is None else rules.commuting_ties(city)
