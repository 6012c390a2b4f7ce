"""A question, fitted, with the views of it that are worth keeping."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import plotly.graph_objects as go

from spatialcrime.engine.comparison import ScoreGain, score_gain
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.fit import Fit, Progress
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.errors import FitError, InputError
from spatialcrime.question.model_data import ModelData
from spatialcrime.results.area_figures import result_of
from spatialcrime.results.result import USUAL_BAR, Bar, Result
from spatialcrime.text import listed
from spatialcrime.views import charts, estimates

ENGINES = ("fast", "pymc")
# A rate ratio uncertain by a factor of more than e^5 means that the data do not bound it.
LARGEST_COEFFICIENT_SD = 5.0


@dataclass(frozen=True, eq=False)
class Answer:
    data: ModelData
    fit: Fit
    _flagged: dict[Bar, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def result(self) -> Result:
        return result_of(self.data, self.fit)

    @cached_property
    def ratios(self) -> pd.DataFrame:
        return estimates.rate_ratios(self.result)

    @cached_property
    def factors(self) -> pd.DataFrame:
        return estimates.chosen_factors(self.result, self.ratios)

    @cached_property
    def forest_plot(self) -> go.Figure:
        return charts.forest_plot(self.factors)

    def flagged(self, bar: Bar = USUAL_BAR) -> pd.DataFrame:
        if bar not in self._flagged:
            self._flagged[bar] = self.result.flagged(bar)
        return self._flagged[bar]

    def gain_over(self, baseline: Answer) -> ScoreGain | None:
        return score_gain(self.fit, baseline.fit) if self.fit.leave_one_out else None


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(f'There is no engine "{engine}". Choose from: {listed(ENGINES)}.')


def fit_model(data: ModelData, engine: str = "fast", progress: Progress | None = None) -> Fit:
    check_engine(engine)
    declaration = MODELS[data.question.model]
    if engine == "pymc" and not declaration.is_bayesian:
        raise InputError(f"The {data.question.model} model is not Bayesian, so PyMC cannot fit it.")
    # Run for PyMC too: it finds in an instant what would stall the sampler for minutes.
    fit = _fit_quickly(data, progress)
    sds = fit.coefficients["sd"][list(data.covariates.steps)]
    if sds.max() > LARGEST_COEFFICIENT_SD:
        name = sds.idxmax()
        raise FitError(
            f"There are too few incidents to measure the effect of {data.city.measures[name].label}. "
            "Remove it, or choose a longer period or more crime types."
        )
    if engine == "pymc":
        # PyMC takes seconds to import.
        from spatialcrime.engine.pymc.nuts import fit_pymc

        return fit_pymc(data.declared(), progress)
    return fit


def _fit_quickly(data: ModelData, progress: Progress | None) -> Fit:
    question = data.question
    if MODELS[question.model].is_bayesian:
        return fit_fast(data.declared(), progress)
    # Their parts of scipy would slow every other command's start.
    from spatialcrime.engine.gwpr import fit_gwpr
    from spatialcrime.engine.linear import fit_linear

    if question.model == "gwpr":
        return fit_gwpr(
            data.regression, data.city.centroids, Kernel.parse(question.kernel), question.bandwidth, progress
        )
    return fit_linear(data.regression, data.graph, lag=question.model == "linear-lag")
