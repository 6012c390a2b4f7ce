"""Where is this crime higher than expected, and what goes with it?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialcrime.analyses.counts import DatedCounts, count_crimes
from spatialcrime.analyses.covariates import Covariates, prepare_covariates
from spatialcrime.analyses.crimes import check_located
from spatialcrime.analyses.exposure import Exposure, measure_exposure
from spatialcrime.analyses.history import values_during
from spatialcrime.analyses.question import Question
from spatialcrime.analyses.settling import settle
from spatialcrime.cities.city import City
from spatialcrime.cities.sheet import listed
from spatialcrime.errors import FitError, InputError
from spatialcrime.inference.fast import fit_fast
from spatialcrime.inference.fit import Fit, Progress
from spatialcrime.inference.kernels import Kernel
from spatialcrime.inference.running import numerics
from spatialcrime.models.catalog import MODELS, declare
from spatialcrime.models.model import Model
from spatialcrime.models.prior_choices import parse_priors
from spatialcrime.neighbors.graph import Graph
from spatialcrime.neighbors.rules import Neighbors, build_graph
from spatialcrime.privacy.counts import FEWEST_MONTHS

ENGINES = ("fast", "pymc")
FEWEST_INCIDENTS, FEWEST_AREAS_WITH_CRIME = 10, 3
# A rate ratio uncertain by a factor of more than e^5 means that the data do not bound it.
LARGEST_COEFFICIENT_SD = 5.0


@dataclass(frozen=True, eq=False)
class Study:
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
    data: Model
    """Counts and covariates, without terms."""

    def declared(self) -> Model:
        with numerics():
            return declare(self.question.model, self.data, self.graph, parse_priors(self.question.priors))


def prepare(city: City, question: Question) -> Study:
    question = settle(city, question)
    graph = build_graph(city, Neighbors.parse(question.neighbors))
    counts = count_crimes(city, question.crimes, question.start, question.end)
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
    data = Model(modeled, exposure.values * rate, covariates.terms, (), question.family, limits=counts.limits)
    if counts.spans:
        question = replace(question, start=counts.spans[0][0], end=counts.spans[-1][1])
    return Study(city, question, counts, values, exposure, covariates, graph, data)


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(f'There is no engine "{engine}". Choose from: {listed(ENGINES)}.')


def fit_study(study: Study, engine: str = "fast", progress: Progress | None = None) -> Fit:
    check_engine(engine)
    declaration = MODELS[study.question.model]
    if engine == "pymc" and not declaration.is_bayesian:
        raise InputError(f"The {study.question.model} model is not Bayesian, so PyMC cannot fit it.")
    # Run for PyMC too: it finds in an instant what would stall the sampler for minutes.
    fit = _fit_quickly(study, progress)
    sds = fit.coefficients["sd"][list(study.covariates.steps)]
    if sds.max() > LARGEST_COEFFICIENT_SD:
        name = sds.idxmax()
        raise FitError(
            f"There are too few incidents to measure the effect of {study.city.measures[name].label}. "
            "Remove it, or choose a longer period or more crime types."
        )
    if engine == "pymc":
        # PyMC takes seconds to import.
        from spatialcrime.inference.nuts import fit_pymc

        return fit_pymc(study.declared(), progress)
    return fit


def _fit_quickly(study: Study, progress: Progress | None) -> Fit:
    question = study.question
    if MODELS[question.model].is_bayesian:
        return fit_fast(study.declared(), progress)
    # Their parts of scipy would slow every other command's start.
    from spatialcrime.inference.gwpr import fit_gwpr
    from spatialcrime.inference.linear import fit_linear

    if question.model == "gwpr":
        return fit_gwpr(study.data, study.city.centroids, Kernel.parse(question.kernel), question.bandwidth, progress)
    return fit_linear(study.data, study.graph, lag=question.model == "linear-lag")


def check_enough(question: Question, counts: DatedCounts, observed: np.ndarray) -> None:
    crime, remedy = listed(question.crimes), "Choose a longer period, or add related crime types."
    usable = counts.estimate[observed]
    if usable.sum().round() >= FEWEST_INCIDENTS:
        if (usable > 0).sum() < FEWEST_AREAS_WITH_CRIME:
            raise FitError(f"{crime} falls in fewer than {FEWEST_AREAS_WITH_CRIME} areas, too few to model. {remedy}")
    elif counts.left_out:
        raise FitError(
            f"{crime} cannot be mapped for these dates. The city had {counts.whole_city:,}, but small areas count "
            f"sensitive records only over {FEWEST_MONTHS} or more whole calendar months. Choose a longer period, "
            "if the record has one."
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
