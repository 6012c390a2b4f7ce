"""Fitting a question's model by either engine, and the figures of each area that come of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.diagnostics import ScoreGain, in_sample, saturated_dic, score_gain
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.fit import ENGINES, FAST, PYMC, Fit, Progress
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.models.catalog import GWPR, LINEAR_LAG, MODELS
from spatialcrime.errors import FitError, InputError
from spatialcrime.question.counts import DatedCounts
from spatialcrime.question.crimes import cautions
from spatialcrime.question.exposure import Exposure, measures_in
from spatialcrime.question.model_data import ModelData
from spatialcrime.question.panel import Panel
from spatialcrime.question.question import Question
from spatialcrime.results.result import (
    NO_COUNT,
    NO_EXPOSURE,
    NO_FACTOR,
    RATED,
    THIN,
    USUAL_BAR,
    Bar,
    CrudeRisks,
    Result,
    Scope,
)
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


def result_of(data: ModelData, fit: Fit) -> Result:
    model, city, exposure = data.regression, data.city, data.exposure
    expected = model.expected[model.observed]
    criteria = fit.criteria | in_sample(model.y, fit.risks.mean * expected)
    if "dic" in criteria:
        criteria["saturated_dic"] = saturated_dic(criteria["dic"], model.y_limits, fit.size)

    scope = scope_of(city, data.question, data.counts, exposure, exposure.values > 0, np.isfinite(model.counts))
    lower, upper = fit.risks.interval()
    estimates = pd.DataFrame({"risk": fit.risks.mean, "risk_lower": lower, "risk_upper": upper}, model.observed)
    estimates[["fitted", "fitted_lower", "fitted_upper"]] = estimates.to_numpy() * expected[:, None]
    areas = scope.pop("areas").join(estimates.assign(expected=expected))
    variance = areas["fitted"] + areas["fitted"] ** 2 / fit.size
    areas["residual"] = (areas["observed_estimate"] - areas["fitted"]) / np.sqrt(variance)
    areas.loc[areas["status"] != RATED, ["risk", "risk_lower", "risk_upper", "residual"]] = np.nan
    areas["filled_in"] = data.covariates.missing.any(axis=1) & areas["fitted"].notna()

    return Result(
        **scope,
        graph=data.graph,
        areas=areas,
        risks=fit.risks,
        counts=pd.Series(model.y, model.observed),
        crude=CrudeRisks.of(data.counts.limits, areas["expected"].to_numpy(), build_graph(city, Neighbors())),
        covariates=data.covariates,
        engine=fit.engine,
        coefficients=fit.coefficients,
        hyperparameters=fit.hyperparameters,
        criteria=criteria,
        diagnostics=fit.diagnostics,
        local=fit.local,
        effects=fit.effects,
        notes=fit.notes,
    )


def scope_of(
    city: City, question: Question, counts: DatedCounts, exposure: Exposure, exposed: np.ndarray, modeled: np.ndarray
) -> dict[str, Any]:
    """The fields of a Scope."""
    lacks = [np.isnan(counts.lower), ~exposed, ~modeled, exposure.values < exposure.least]
    areas = pd.DataFrame(city.areas[["id", "label", "district"]]).assign(
        status=np.select(lacks, [NO_COUNT, NO_EXPOSURE, NO_FACTOR, THIN], RATED),
        masked=counts.is_range,
        **count_columns("observed", counts.limits),
        observed_estimate=counts.estimate,
        exposure=exposure.values,
    )
    used = dict.fromkeys([*measures_in(city, str(question.exposure)), *(question.covariates or ())])
    return {
        "simulated": city.simulated,
        "question": question,
        "spans": counts.spans,
        "period_shortened": counts.shortened,
        "cautions": cautions(city, question.selection),
        "exposure_noun": exposure.noun,
        "areas": areas,
        "total": counts.total,
        "left_out": counts.left_out,
        "unplaced": counts.unplaced,
        "measures": {name: city.measures[name] for name in question.covariates or ()},
        "measure_notes": tuple(note for name in used if (note := city.measures[name].note)),
    }


def count_columns(name: str, limits: np.ndarray) -> dict[str, np.ndarray]:
    """The count, which is NaN where it is a range, and its limits."""
    lower, upper = limits
    return {name: np.where(lower == upper, lower, np.nan), f"{name}_lower": lower, f"{name}_upper": upper}


def scope_of_panel(panel: Panel) -> Scope:
    usual = replace(panel.exposure, values=pd.DataFrame(panel.exposure.values).mean().to_numpy())
    modeled = panel.observed.any(axis=0)
    return Scope(**scope_of(panel.city, panel.question, panel.overall, usual, modeled, modeled))
