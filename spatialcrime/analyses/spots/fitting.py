"""The models of each area's level and growth, and the city's own trend."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaincc, ndtri, stdtrit

from spatialcrime.engine.fit import FAST, INTERVAL, Progress
from spatialcrime.engine.models.over_time import RISK
from spatialcrime.engine.panel import PanelFit, fit_panel
from spatialcrime.engine.running import parallel_map
from spatialcrime.question.panel import Panel
from spatialcrime.results.answer import check_engine

# With less than two years, a season cannot be told from a trend.
SEASONED_YEARS = 1.99
BALANCING_ROUNDS = 30


@dataclass(frozen=True)
class SpotFits:
    risk: PanelFit
    growth: PanelFit
    """Its ratios are over the whole span, from the middle of the first period to the middle of the last."""


def fit_spots(panel: Panel, engine: str = FAST, progress: Progress | None = None) -> SpotFits:
    check_engine(engine)
    models = (
        panel.declared(RISK, panel.covariates(panel.question.covariates or ())),
        panel.declared(panel.question.growth),
    )
    return SpotFits(*parallel_map(lambda model, show: fit_panel(model, engine, show), models, progress, engine))


@dataclass(frozen=True)
class CityTrend:
    """The trend of the city's own rate, over the whole span."""

    ratio: float
    standard_error: float
    """Of its log."""
    degrees_of_freedom: int

    def limits(self) -> np.ndarray:
        return self.ratio * np.exp(self.standard_error * stdtrit(self.degrees_of_freedom, INTERVAL))

    def normal_error(self, certainty: float) -> float:
        """The standard error, widened so that a normal limit at this certainty is Student's."""
        return self.standard_error * stdtrit(self.degrees_of_freedom, certainty) / ndtri(certainty)


def iterative_proportional_fit(counts: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """The counts, with each unknown one estimated from its area and period, so that totals compare like with like."""
    known = np.isfinite(counts) & (exposure > 0)
    if (known == known[0]).all():
        return counts
    amounts, seen, by_period = np.where(known, exposure, 0), np.where(known, counts, 0), np.ones(len(counts))
    for _ in range(BALANCING_ROUNDS):
        by_area = seen.sum(axis=0) / (by_period @ amounts).clip(min=1e-300)
        by_period = seen.sum(axis=1) / (amounts @ by_area).clip(min=1e-300)
    return np.where(np.isnan(counts) & known.any(axis=0), np.outer(by_period, by_area) * exposure, counts)


def pooled_rates(counts: np.ndarray, exposure: np.ndarray, members: np.ndarray | bool = True) -> np.ndarray:
    """The rate of some areas together, by period."""
    counts = iterative_proportional_fit(counts, exposure)
    used = np.isfinite(counts) & (exposure > 0) & members
    totals, amounts = (np.where(used, values, 0).sum(axis=1) for values in (counts, exposure))
    return totals / np.where(amounts > 0, amounts, np.nan)


def city_trend(panel: Panel) -> CityTrend:
    """Periods are compared with their own season, and those without any incident are left out, as in the models."""
    periods, used = panel.periods, panel.observed.any(axis=1)
    rates = pooled_rates(panel.counts, panel.exposure.values) / (panel.shares * periods.lengths)
    seasons = (periods.season if periods.years >= SEASONED_YEARS else np.zeros(len(periods)))[used]
    time = ((periods.times - periods.times.mean()) / np.ptp(periods.times))[used]
    design = np.column_stack([time, seasons[:, None] == np.unique(seasons)])
    design = design if len(design) > design.shape[1] else np.column_stack([time, np.ones(len(time))])
    inverse, spare = np.linalg.pinv(design), len(design) - design.shape[1]
    coefficients = inverse @ np.log(rates[used])
    noise = max(
        ((np.log(rates[used]) - design @ coefficients) ** 2).sum() / spare, len(design) / np.nansum(panel.counts)
    )
    return CityTrend(float(np.exp(coefficients[0])), float(np.sqrt(noise * inverse[0] @ inverse[0])), spare)


def chance_of_at_most(counts: np.ndarray, means: np.ndarray, size: float) -> np.ndarray:
    """Negative binomial, or Poisson at infinite `size`. A count need not be whole."""
    return gammaincc(counts + 1, means) if np.isinf(size) else betainc(size, counts + 1, size / (size + means))


def risks_at(times: np.ndarray, span: np.ndarray, risk: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """Each area's relative risk along its trend, with a row per time. `span` has the times that were fitted."""
    return risk * growth ** ((times[:, None] - span.mean()) / np.ptp(span))
