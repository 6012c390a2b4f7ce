"""Posterior draws -> Fit."""

import numpy as np
import pandas as pd
from scipy import sparse

from spatialcrime.engine.criteria import Pointwise, criteria, hold_out
from spatialcrime.engine.ep.joint import Sampled
from spatialcrime.engine.fit import PYMC, Fit, LeaveOneOut, LocalCoefficients, Risks, drawn_coefficients, quantile_table
from spatialcrime.engine.likelihood import log_likelihood, tilt
from spatialcrime.engine.models.model import SIZE, Model
from spatialcrime.engine.pymc.translation import field_name
from spatialcrime.engine.spillover import spillover_effects

HELD_OUT_DRAWS = 2000


def summarize(model: Model, draws: dict[str, np.ndarray], diagnostics: dict[str, float]) -> Fit:
    """`draws` has a row per draw, chains pooled."""
    log_risk, beta = draws["log_risk"], draws["beta"]
    sizes = draws.get(SIZE, np.full(len(beta), np.inf))
    size = float(np.exp(np.log(sizes).mean()))
    log_p = np.array(
        [log_likelihood(model.y_limits, row + model.offset, s) for row, s in zip(log_risk, sizes, strict=True)]
    )
    pointwise = Pointwise(log_risk.mean(axis=0), np.exp(log_p).mean(axis=0), log_p.mean(axis=0), log_p.var(axis=0))
    leave_one_out = _held_out(model, draws, sizes)
    values, dic_by_area = criteria(model, pointwise, leave_one_out, size)
    return Fit(
        engine=PYMC,
        coefficients=drawn_coefficients(model.names, beta),
        hyperparameters=quantile_table({p.name: draws[p.name] for p in model.hyperparameters}),
        risks=Risks.from_draws(log_risk),
        leave_one_out=leave_one_out,
        criteria=values,
        size=size,
        diagnostics=diagnostics,
        dic_by_area=dic_by_area,
        local=_local(model, draws),
        effects=_effects(model, draws),
        joint=Sampled.of(log_risk),
    )


def _local(model: Model, draws: dict[str, np.ndarray]) -> LocalCoefficients | None:
    means, sds = {}, {}
    for term in model.terms:
        if term.varies:
            local = draws[field_name(term)][:, model.observed] + draws["beta"][:, [model.position(term.varies)]]
            means[term.varies], sds[term.varies] = local.mean(axis=0), local.std(axis=0)
    return LocalCoefficients(pd.DataFrame(means, model.observed), pd.DataFrame(sds, model.observed)) if means else None


def _effects(model: Model, draws: dict[str, np.ndarray]) -> pd.DataFrame | None:
    if not model.terms or (term := model.terms[-1]).spillover is None:
        return None
    return spillover_effects(term.spillover, model.names, draws[term.shapes[0].name], draws["beta"])


def _held_out(model: Model, draws: dict[str, np.ndarray], sizes: np.ndarray) -> LeaveOneOut:
    """Integrate each area's own effects out of every draw, given all the other areas' effects.

    Plain importance sampling (PSIS) fails when each area has an effect of its own.
    """
    chosen = slice(None, None, max(len(sizes) // HELD_OUT_DRAWS, 1))
    log_risk = draws["log_risk"][chosen]
    means, variances = log_risk.copy(), np.full(log_risk.shape, 1e-12)
    rates = np.exp(log_risk + model.offset)
    damping = 1 / (1 + rates / sizes[chosen, None])
    counts = rates.clip(*model.y_limits)
    scores, curvatures = (counts - rates) * damping, rates * damping**2 * (1 + counts / sizes[chosen, None])
    for term in model.terms:
        if term.design is None:
            field = draws[field_name(term)][chosen]
            weights = term.weights(*(draws[shape.name][chosen, None] for shape in term.shapes))
            weighted = list(zip(weights, term.parts, strict=True))
            variance = draws[term.variance.name][chosen, None] ** (-1 if term.variance.inverted else 1)
            precision = (sum(weight * part.diagonal() for weight, part in weighted) / variance)[:, model.observed]
            pull = (sum(weight * (field @ part) for weight, part in weighted) / variance)[:, model.observed]
            multiplier = model.multiplier(term)[model.observed]
            if term.zero_sums is not None:
                # Raising one element lowers the whole of its set a little, which the other counts there resist.
                sets = term.zero_sums[:, model.observed]
                share = 1 / term.zero_sums.sum(axis=1) @ sets
                pull += share * _of_the_others(sets, multiplier * scores)
                precision += share**2 * _of_the_others(sets, multiplier**2 * curvatures)
                multiplier = multiplier * (1 - share)
            means -= multiplier * pull / precision
            variances += multiplier**2 / precision
    log_predictive = [
        tilt(model.y_limits, mean + model.offset, variance, size, guess + model.offset)[0]
        for mean, variance, size, guess in zip(means, variances, sizes[chosen], log_risk, strict=True)
    ]
    return hold_out(np.full(len(means), 1 / len(means)), np.array(log_predictive), means, variances)


def _of_the_others(sets: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """For each column, the sum of the other columns in its set."""
    return values @ sets.T @ sets - values
