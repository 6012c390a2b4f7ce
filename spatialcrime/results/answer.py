"""Fitting a question's model, by either engine."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from spatialcrime.engine.comparison import ScoreGain, score_gain
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.fit import ENGINES, FAST, PYMC, Fit, Progress
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.models.catalog import GWPR, LINEAR_LAG, MODELS
from spatialcrime.errors import FitError, InputError
from spatialcrime.question.model_data import ModelData
from spatialcrime.results.area_figures import result_of
from spatialcrime.results.result import USUAL_BAR, Bar, Result
from spatialcrime.text import listed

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

    def flagged(self, bar: Bar = USUAL_BAR) -> pd.DataFrame:
        if bar not in self._flagged:
            self._flagged[bar] = self.result.flagged(bar)
        return self._flagged[bar]

    def gain_over(self, baseline: Answer) -> ScoreGain | None:
        return score_gain(self.fit, baseline.fit) if self.fit.leave_one_out else None


def check_engine(engine: str) -> None:
    if engine not in ENGINES:
        raise InputError(f'There is no engine "{engine}". Choose from: {listed(ENGINES)}.')


def fit_model(data: ModelData, engine: str = FAST, progress: Progress | None = None) -> Fit:
    check_engine(engine)
    declaration = MODELS[data.question.model]
    if engine == PYMC and not declaration.is_bayesian:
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
    if engine == PYMC:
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

    if question.model == GWPR:
        return fit_gwpr(
            data.regression, data.city.centroids, Kernel.parse(question.kernel), question.bandwidth, progress
        )
    return fit_linear(data.regression, data.graph, lag=question.model == LINEAR_LAG)
