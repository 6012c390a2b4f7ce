"""Every covariate in turn in the space-time model, with a correction for how many are tried."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from spatialcrime.analyses.covariates import is_about_race
from spatialcrime.analyses.exposure import RESIDENTS_AND_JOBS
from spatialcrime.analyses.history import values_during
from spatialcrime.analyses.panel import Panel
from spatialcrime.analyses.periods import FEWEST_PERIODS
from spatialcrime.analyses.risk import LARGEST_COEFFICIENT_SD
from spatialcrime.errors import FitError
from spatialcrime.inference.fit import Progress
from spatialcrime.inference.panel import PanelFit, fit_panel
from spatialcrime.inference.running import part_of
from spatialcrime.models.over_time import SCREEN

FALSE_ALARM_CHANCE = 0.05
# A covariate that is smooth across the map has few independent regions, so its errors have heavier tails than normal.
DEGREES_OF_FREEDOM = 30


@dataclass(frozen=True)
class Screen:
    effects: pd.DataFrame
    """By measure, clearest first: step, periods, mean, sd, and the corrected lower, upper and p."""
    skipped: dict[str, str]
    """With the reason."""


def screen(panel: Panel, engine: str = "fast", progress: Progress | None = None) -> Screen:
    """Race, ethnicity and the exposure, which is the rate's own denominator, are tried only if they are covariates."""
    city, asked = panel.city, panel.question.covariates or ()
    key = panel.question.exposure
    exposure = {key} if key != RESIDENTS_AND_JOBS else {city.measure_for("population"), city.measure_for("jobs")}
    names = [n for n, m in city.measures.items() if n in asked or not (n in exposure or is_about_race(n, m))]
    if not names:
        raise FitError(f"{city.name} has no measure to screen. Add a table of them on the Cities page.")
    values = values_during(city, panel.periods.spans, fill=False)
    rows, skipped = {}, {}
    starts: dict[bytes, PanelFit] = {}
    for done, name in enumerate(names):
        known = (values[name].notna().to_numpy().reshape(panel.counts.shape) & panel.observed).sum(axis=1)
        dated = (known > 0) & (known >= known.max() / 2)
        try:
            if dated.sum() < FEWEST_PERIODS:
                raise FitError(f"It is known in fewer than {FEWEST_PERIODS} of these {panel.periods.by}s.")
            part = replace(panel, counts=np.where(dated[:, None], panel.counts, np.nan))
            if dated.tobytes() not in starts:
                starts[dated.tobytes()] = fit_panel(part.declared(SCREEN))
            covariates, show = part.covariates((name,), values), part_of(progress, done, len(names))
            found = fit_panel(part.declared(SCREEN, covariates), engine, show, starts[dated.tobytes()]).coefficients
            if found["sd"][name] > LARGEST_COEFFICIENT_SD:
                raise FitError("There are too few incidents to measure its effect.")
            rows[name] = (covariates.steps[name], int(dated.sum()), found["mean"][name], found["sd"][name])
        except FitError as error:
            skipped[name] = str(error)
    if not rows:
        raise FitError(f"No measure of {city.name} could be screened. {next(iter(skipped.values()))}")

    effects = pd.DataFrame(rows.values(), list(rows), ["step", "periods", "mean", "sd"])
    scores = (effects["mean"] / effects["sd"]).abs()
    reach = -stdtrit(DEGREES_OF_FREEDOM, FALSE_ALARM_CHANCE / 2 / len(effects)) * effects["sd"]
    p = (2 * stdtr(DEGREES_OF_FREEDOM, -scores) * len(effects)).clip(upper=1)
    effects = effects.assign(lower=effects["mean"] - reach, upper=effects["mean"] + reach, p=p)
    return Screen(effects.loc[scores.sort_values(ascending=False).index], skipped)
