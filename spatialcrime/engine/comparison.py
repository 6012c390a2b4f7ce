"""Two fits of the same counts, side by side."""

from dataclasses import dataclass

import numpy as np

from spatialcrime.engine.fit import Fit

# Gaps between engines that count as agreement, in posterior standard deviations.
AGREEING_SLOPES, AGREEING_FITTED = 0.15, 0.2
CLEAR_SCORE_GAIN = 4.0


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
