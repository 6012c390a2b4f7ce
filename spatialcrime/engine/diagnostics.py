"""Checks on fits: against each other, against their counts, and of a run of NUTS."""

from dataclasses import dataclass

import numpy as np

from spatialcrime.engine.fit import Fit
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.likelihood import log_likelihood

# Gaps between engines that count as agreement, in posterior standard deviations.
AGREEING_SLOPES, AGREEING_FITTED = 0.15, 0.2
CLEAR_SCORE_GAIN = 4.0

PERMUTATIONS = 999

HIGHEST_R_HAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
HIGHEST_DIVERGENT_SHARE = 0.001


@dataclass(frozen=True)
class ScoreGain:
    """One fit's score minus another's, summed over areas."""

    gain: float
    standard_error: float

    @property
    def is_clear(self) -> bool:
        return abs(self.gain) > max(CLEAR_SCORE_GAIN, 2 * self.standard_error)

    def rounded(self) -> tuple[float, float]:
        """More digits mean nothing."""
        return round(self.gain, 1), round(self.standard_error, 1)


@dataclass(frozen=True)
class Agreement:
    """The largest gaps between two engines, in the second one's standard deviations."""

    slopes: float
    fitted: float
    dic: float

    @property
    def is_close(self) -> bool:
        return self.slopes <= AGREEING_SLOPES and self.fitted <= AGREEING_FITTED


def score_gain(fit: Fit, baseline: Fit) -> ScoreGain:
    assert fit.leave_one_out
    assert baseline.leave_one_out
    return _summed(fit.leave_one_out.log_score - baseline.leave_one_out.log_score)


def dic_change(fit: Fit, baseline: Fit) -> ScoreGain:
    assert fit.dic_by_area is not None
    return _summed(fit.dic_by_area - baseline.dic_by_area)


def _summed(gains: np.ndarray) -> ScoreGain:
    return ScoreGain(float(gains.sum()), float(gains.std(ddof=1) * np.sqrt(len(gains))))


def agreement(fast: Fit, exact: Fit) -> Agreement:
    slope_gaps = (fast.coefficients["mean"] - exact.coefficients["mean"]).abs() / exact.coefficients["sd"]
    return Agreement(
        slopes=float(slope_gaps.to_numpy()[1:].max(initial=0)),
        fitted=float((np.abs(fast.risks.mean - exact.risks.mean) / exact.risks.sd).max()),
        dic=abs(fast.criteria["dic"] - exact.criteria["dic"]),
    )


@dataclass(frozen=True)
class Moran:
    value: float
    p: float
    """The chance of this much clustering or more, were the values shuffled between areas."""


def in_sample(counts: np.ndarray, fitted: np.ndarray) -> dict[str, float]:
    """R² is Cameron and Windmeijer's, on Pearson residuals."""
    misses, spread = counts - fitted, ((counts - counts.mean()) ** 2).sum() / counts.mean()
    measures = {"mad": float(np.abs(misses).mean()), "mse": float((misses**2).mean())}
    return measures | ({"r2": float(1 - (misses**2 / fitted).sum() / spread)} if spread else {})


def saturated_dic(dic: float, limits: np.ndarray, size: float) -> float:
    """Measured from a model that fits every count exactly, as INLA reports it."""
    return float(dic + 2 * log_likelihood(limits, np.log(limits.mean(axis=0).clip(min=1e-300)), size).sum())


def morans_i(values: np.ndarray, graph: Graph) -> float:
    """Moran's I with binary weights. NaN if there are no pairs."""
    return float(_morans_i(values[:, None], graph)[0])


def moran_test(values: np.ndarray, graph: Graph) -> Moran:
    shuffled = np.random.default_rng(0).permuted(np.tile(values, (PERMUTATIONS, 1)), axis=1)
    value = morans_i(values, graph)
    as_high = (_morans_i(shuffled.T, graph) >= value).sum()
    return Moran(value, float((as_high + 1) / (PERMUTATIONS + 1)) if np.isfinite(value) else np.nan)


def _morans_i(columns: np.ndarray, graph: Graph) -> np.ndarray:
    centered = columns - columns.mean(axis=0)
    with np.errstate(invalid="ignore"):
        crossed = (centered * (graph.adjacency @ centered)).sum(axis=0) * graph.size
        return crossed / ((centered**2).sum(axis=0) * graph.adjacency.nnz)


def convergence_faults(diagnostics: dict[str, float]) -> list[str]:
    found = []
    if not diagnostics["r_hat"] <= HIGHEST_R_HAT:
        found.append(f"its independent runs disagree (R-hat {diagnostics['r_hat']:.3f}, limit {HIGHEST_R_HAT})")
    if not diagnostics["effective_draws"] >= FEWEST_EFFECTIVE_DRAWS:
        found.append(
            f"it made too few effective draws ({diagnostics['effective_draws']:.0f}, needs {FEWEST_EFFECTIVE_DRAWS})"
        )
    if diagnostics["divergences"] > HIGHEST_DIVERGENT_SHARE * diagnostics["draws"]:
        found.append(f"{diagnostics['divergences']:.0f} of its {diagnostics['draws']:,.0f} steps went astray")
    return found


def convergence_verdict(diagnostics: dict[str, float]) -> str:
    if found := convergence_faults(diagnostics):
        return f"PyMC did not converge, so its result is not shown: {'; '.join(found)}. Try the Leroux model."
    return (
        f"PyMC converged: its independent runs agree (R-hat {diagnostics['r_hat']:.3f}), with at least "
        f"{diagnostics['effective_draws']:,.0f} effective draws of every coefficient and variance and "
        f"{diagnostics['divergences']:.0f} divergences in {diagnostics['draws']:,.0f} draws."
    )
