"""Where is it high and gaining on the city, or low and falling behind it?"""

from dataclasses import dataclass

import numpy as np

from spatialcrime.analyses.panel import Panel
from spatialcrime.analyses.risk import check_engine
from spatialcrime.inference.fit import Progress
from spatialcrime.inference.panel import PanelFit, fit_panel
from spatialcrime.inference.running import part_of
from spatialcrime.models.over_time import RISK

# With less than two years, a season cannot be told from a trend.
SEASONED_YEARS = 1.99


@dataclass(frozen=True)
class SpotFits:
    risk: PanelFit
    growth: PanelFit
    """Its ratios are over the whole span, from the middle of the first period to the middle of the last."""


def fit_spots(panel: Panel, engine: str = "fast", progress: Progress | None = None) -> SpotFits:
    check_engine(engine)
    models = (
        panel.declared(RISK, panel.covariates(panel.question.covariates or ())),
        panel.declared(panel.question.growth),
    )
    return SpotFits(*(fit_panel(model, engine, part_of(progress, done, 2)) for done, model in enumerate(models)))


def city_growth(panel: Panel) -> float:
    """Of the city's own rate over the whole span, as a ratio. Periods are compared with their own season."""
    periods, usable = panel.periods, np.isfinite(panel.counts) & (panel.exposure.values > 0)
    totals, exposure = (np.where(usable, values, 0).sum(axis=1) for values in (panel.counts, panel.exposure.values))
    rates = (totals + 0.5) / (exposure.clip(min=1e-300) * panel.shares * periods.lengths)
    seasons = periods.season if periods.years >= SEASONED_YEARS else np.zeros(len(periods))
    design = np.column_stack([periods.times / np.ptp(periods.times), seasons[:, None] == np.unique(seasons)])
    design[:, 0] -= design[:, 0].mean()
    return float(np.exp(np.linalg.lstsq(design[exposure > 0], np.log(rates[exposure > 0]))[0][0]))


def risks_at(times: np.ndarray, span: np.ndarray, risk: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """Each area's relative risk along its trend, with a row per time. `span` has the times that were fitted."""
    return risk * growth ** ((times[:, None] - span.mean()) / np.ptp(span))
