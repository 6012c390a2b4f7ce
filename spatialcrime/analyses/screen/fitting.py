"""Every covariate in turn in the space-time model, with a correction for how many are tried."""

from dataclasses import dataclass, replace
from threading import Condition

import numpy as np
import pandas as pd
from cachetools import cached
from scipy.special import stdtr, stdtrit

from spatialcrime.city.city import City, Measure
from spatialcrime.engine.fit import FAST, Progress
from spatialcrime.engine.models.over_time import SCREEN
from spatialcrime.engine.panel import PanelFit, fit_panel
from spatialcrime.engine.running import parallel_map
from spatialcrime.errors import FitError
from spatialcrime.question.covariates import is_about_race, values_during
from spatialcrime.question.exposure import RESIDENTS_AND_JOBS
from spatialcrime.question.panel import Panel, over_time, prepare_panel
from spatialcrime.question.periods import FEWEST_PERIODS
from spatialcrime.question.question import Question
from spatialcrime.results.answer import LARGEST_COEFFICIENT_SD, scope_of_panel
from spatialcrime.results.result import Scope
from spatialcrime.runner import computation

FALSE_ALARM_CHANCE = 0.05
# A covariate that is smooth across the map has few independent regions, so its errors have heavier tails than normal.
DEGREES_OF_FREEDOM = 30


@dataclass(frozen=True, eq=False)
class Screen:
    scope: Scope
    measures: dict[str, Measure]
    effects: pd.DataFrame
    """By measure, clearest first: step, periods, mean, sd, and the corrected lower, upper and p."""
    skipped: dict[str, str]
    """With the reason."""


@computation("Risk-factor screen", over_time)
def screen_measures(city: City, question: Question, progress: Progress | None, engine: str = FAST) -> Screen:
    """Race, ethnicity and the exposure, which is the rate's own denominator, are tried only if they are covariates."""
    panel = prepare_panel(city, question)
    asked, key = panel.question.covariates or (), panel.question.exposure
    exposure = {key} if key != RESIDENTS_AND_JOBS else {city.measure_for("population"), city.measure_for("jobs")}
    names = [n for n, m in city.measures.items() if n in asked or not (n in exposure or is_about_race(n, m))]
    if not names:
        raise FitError(f"{city.name} has no measure to screen. Add a table of them on the Cities page.")
    values = values_during(city, panel.periods.spans, fill=False)

    def within(dated: tuple[bool, ...]) -> Panel:
        return replace(panel, counts=np.where(np.array(dated)[:, None], panel.counts, np.nan))

    @cached({}, lambda dated, _: dated, condition=Condition())
    def start(dated: tuple[bool, ...], show: Progress | None) -> PanelFit:
        return fit_panel(within(dated).declared(SCREEN), progress=show and (lambda _, stage: show(0, stage)))

    def effect(name: str, show: Progress | None) -> tuple[object, ...] | str:
        """Its row, or why it has none."""
        known = (values[name].notna().to_numpy().reshape(panel.counts.shape) & panel.observed).sum(axis=1)
        dated = tuple((known > 0) & (known >= known.max() / 2))
        if sum(dated) < FEWEST_PERIODS:
            return f"It is known in fewer than {FEWEST_PERIODS} of these {panel.periods.by}s."
        try:
            covariates = (part := within(dated)).covariates((name,), values)
            found = fit_panel(part.declared(SCREEN, covariates), engine, show, start(dated, show)).coefficients
        except FitError as error:
            return str(error)
        if found["sd"][name] > LARGEST_COEFFICIENT_SD:
            return "There are too few incidents to measure its effect."
        return covariates.steps[name], int(sum(dated)), found["mean"][name], found["sd"][name]

    tried = dict(zip(names, parallel_map(effect, names, progress, engine), strict=True))
    rows = {name: row for name, row in tried.items() if not isinstance(row, str)}
    skipped = {name: reason for name, reason in tried.items() if isinstance(reason, str)}
    if not rows:
        raise FitError(f"No measure of {city.name} could be screened. {next(iter(skipped.values()))}")

    effects = pd.DataFrame(rows.values(), list(rows), ["step", "periods", "mean", "sd"])
    scores = (effects["mean"] / effects["sd"]).abs()
    reach = -stdtrit(DEGREES_OF_FREEDOM, FALSE_ALARM_CHANCE / 2 / len(effects)) * effects["sd"]
    p = (2 * stdtr(DEGREES_OF_FREEDOM, -scores) * len(effects)).clip(upper=1)
    effects = effects.assign(lower=effects["mean"] - reach, upper=effects["mean"] + reach, p=p)
    return Screen(scope_of_panel(panel), city.measures, effects.loc[scores.sort_values(ascending=False).index], skipped)
