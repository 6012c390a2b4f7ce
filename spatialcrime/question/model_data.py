"""A question worked out against a city: its counts, exposure, covariates and graph."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import declare
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.models.priors import parse_priors
from spatialcrime.engine.running import numerical_guard
from spatialcrime.errors import FitError
from spatialcrime.privacy.counts import FEWEST_MONTHS
from spatialcrime.question.counts import DatedCounts, count_crimes
from spatialcrime.question.covariates import Covariates, prepare_covariates, values_during
from spatialcrime.question.crimes import check_located
from spatialcrime.question.defaults import resolve_defaults
from spatialcrime.question.exposure import Exposure, measure_exposure
from spatialcrime.question.question import Question

FEWEST_INCIDENTS, FEWEST_AREAS_WITH_CRIME = 10, 3


@dataclass(frozen=True, eq=False)
class ModelData:
    """A question worked out against a city, ready to fit."""

    city: City
    question: Question
    """With every default filled in."""
    counts: DatedCounts
    values: pd.DataFrame
    """The measures, at the dates that are counted."""
    exposure: Exposure
    covariates: Covariates
    graph: Graph
    regression: Model
    """Counts and covariates, without terms."""

    def declared(self) -> Model:
        with numerical_guard():
            return declare(self.question.model, self.regression, self.graph, parse_priors(self.question.priors))


def prepare_model_data(city: City, question: Question) -> ModelData:
    question = resolve_defaults(city, question)
    graph = build_graph(city, Neighbors.parse(question.neighbors))
    counts = count_crimes(city, question.selection, question.start, question.end)
    values = values_during(city, [counts.spans])
    exposure = measure_exposure(city, values, str(question.exposure))
    observed = np.isfinite(counts.estimate) & (exposure.values > 0)
    check_enough(question, counts, observed)
    check_located(city, question.crimes)
    if not (exposure.values[observed] >= exposure.least).any():
        raise FitError(f"No area has {exposure.least:.0f} {exposure.noun}. Use larger areas or another exposure.")

    covariates = prepare_covariates(city, values, question.covariates or (), observed, fill=not question.complete_cases)
    if question.complete_cases:
        observed &= ~covariates.missing.any(axis=1).to_numpy()
        check_enough(question, counts, observed)
    rate = counts.estimate[observed].sum() / exposure.values[observed].sum()
    modeled = np.where(observed, counts.estimate, np.nan)
    regression = Model(modeled, exposure.values * rate, covariates.terms, (), question.family, limits=counts.limits)
    if counts.spans:
        question = replace(question, start=counts.spans[0][0], end=counts.spans[-1][1])
    return ModelData(city, question, counts, values, exposure, covariates, graph, regression)


def check_enough(question: Question, counts: DatedCounts, observed: np.ndarray) -> None:
    crime, remedy = question.selection, "Choose a longer period, or add related crime types."
    usable = counts.estimate[observed]
    if usable.sum().round() >= FEWEST_INCIDENTS:
        if (usable > 0).sum() < FEWEST_AREAS_WITH_CRIME:
            raise FitError(f"{crime} falls in fewer than {FEWEST_AREAS_WITH_CRIME} areas, too few to model. {remedy}")
    elif counts.left_out:
        raise FitError(
            f"{crime} cannot be mapped. The city had {counts.whole_city:,}, but small areas count sensitive records "
            f"only unfiltered and over {FEWEST_MONTHS} or more whole calendar months. "
            + ("Take the filter off." if crime.filter else "Choose a longer period, if the record has one.")
        )
    elif counts.total >= FEWEST_INCIDENTS:
        raise FitError(
            f"Nearly all {crime} incidents are in areas with no exposure. Choose another, such as land area."
        )
    elif counts.unplaced >= FEWEST_INCIDENTS:
        raise FitError(
            f"{crime} cannot be mapped: its records have no location inside the city. Departments often withhold "
            "the location of sensitive offenses."
        )
    else:
        raise FitError(
            f"{crime} has fewer than {FEWEST_INCIDENTS} incidents in this period, too few to model. {remedy}"
        )
