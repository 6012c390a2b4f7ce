"""Flag land from the past alone, and count the next period's crime on it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialcrime.analyses.outlook.by_area import area_shares_after
from spatialcrime.analyses.spots.fitting import fit_spots, iterative_proportional_fit, risks_at
from spatialcrime.city.city import City
from spatialcrime.engine.diagnostics import ScoreGain
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.running import parallel_map
from spatialcrime.errors import FitError
from spatialcrime.question.panel import Panel, over_time, prepare_panel
from spatialcrime.question.periods import FEWEST_PERIODS
from spatialcrime.question.question import Question
from spatialcrime.results.answer import scope_of_panel
from spatialcrime.results.result import Scope
from spatialcrime.runner import computation

LAND_SHARES = (0.05, 0.1, 0.2)
MODEL, LAST_COUNTS, ALL_COUNTS = "model", "last period’s counts", "all past counts"
MODEL_WINS, COUNTS_WIN, TIE = "model", "past counts", "tie"
MOST_ORIGINS, FEWEST_INCIDENTS = 8, 50


@dataclass(frozen=True, eq=False)
class Backtest:
    scope: Scope
    table: pd.DataFrame
    """By share of land and method, over all the tests: hit_rate, pai and pei."""
    rounds: pd.DataFrame
    """The same for each period that was tested."""
    gains: dict[str, ScoreGain]
    """The model's over each kind of past counts, in points of hit rate, averaged over the shares of land."""

    @property
    def tested(self) -> list[str]:
        return list(self.rounds["period"].unique())

    @property
    def rival(self) -> str:
        """The kind of past counts that did best."""
        return min(self.gains, key=lambda name: self.gains[name].gain)

    @property
    def winner(self) -> str:
        gain = self.gains[self.rival]
        return TIE if abs(gain.gain) <= 2 * gain.standard_error else MODEL_WINS if gain.gain > 0 else COUNTS_WIN


def flagged_land(counts: np.ndarray, land: np.ndarray, share: float) -> np.ndarray:
    """How much of each area is in the densest `share` of the land.

    Tied areas, and the one that the limit cuts through, are flagged in part, so that every method gets equal land.
    """
    _, level = np.unique(-counts / land, return_inverse=True)
    sizes = np.bincount(level, land)
    return ((share * land.sum() - np.cumsum(sizes) + sizes) / sizes).clip(0, 1)[level]


@computation("Back-test", over_time)
def run_backtest(city: City, question: Question, progress: Progress | None) -> Backtest:
    panel = prepare_panel(city, question)
    periods = panel.periods
    origins = range(max(FEWEST_PERIODS, len(periods) - MOST_ORIGINS), len(periods))
    if not origins:
        raise FitError(f"A back-test takes at least {FEWEST_PERIODS + 1} {periods.by}s: some to fit, and one to test.")
    if np.nansum(panel.counts[origins[0] :]) < FEWEST_INCIDENTS:
        raise FitError(
            f"The {periods.by}s to test on have under {FEWEST_INCIDENTS} incidents, too few for a back-test."
        )
    land = city.values[city.measure_for("land")].to_numpy().clip(min=1e-6)

    def forecast(origin: int, show: Progress | None) -> dict[str, np.ndarray] | None:
        try:
            past = prepare_panel(city, replace(panel.question, end=periods.spans[origin - 1][-1][1]))
            return _forecasts(past, periods.times[origin], show)
        except FitError:
            # An early past may be too thin to fit, when a later one is not.
            if origin == origins[-1]:
                raise
            return None

    rows: list[tuple[object, ...]] = []
    gains = {method: np.zeros(len(land)) for method in (LAST_COUNTS, ALL_COUNTS)}
    # What is not known of the counts that are ranges, taken as uniform.
    widths, unknown = np.diff(panel.limits, axis=0)[0], dict.fromkeys(gains, 0.0)
    for origin, forecasts in zip(origins, parallel_map(forecast, origins, progress), strict=True):
        if forecasts is None:
            continue
        known = np.isfinite(panel.counts[origin])
        outcome, ground = panel.counts[origin, known], land[known]
        swaps = {method: np.zeros(len(ground)) for method in gains}
        for share in LAND_SHARES:
            flags = {name: flagged_land(counts[known], ground, share) for name, counts in forecasts.items()}
            best = flagged_land(outcome, ground, share) @ outcome
            for method, flagged in flags.items():
                rows.append((periods.labels[origin], share, method, flagged @ outcome, best, outcome.sum()))
            for method, gain in gains.items():
                gain[known] += _swap_gains(flags[MODEL] - flags[method], outcome, ground) / len(LAND_SHARES)
                swaps[method] += (flags[MODEL] - flags[method]) / len(LAND_SHARES)
        for method, swapped in swaps.items():
            unknown[method] += swapped**2 @ ((widths[origin, known] + 1) ** 2 - 1) / 12
    rounds = pd.DataFrame(rows, columns=["period", "land", "method", "captured", "best", "incidents"])
    point = rounds.drop_duplicates("period")["incidents"].sum() / 100
    return Backtest(
        scope_of_panel(panel),
        _scores(rounds.groupby(["land", "method"], sort=False, as_index=False).sum(numeric_only=True)),
        _scores(rounds),
        {
            method: ScoreGain(float(gain.sum() / point), float(np.sqrt(gain @ gain + unknown[method]) / point))
            for method, gain in gains.items()
        },
    )


def _scores(rows: pd.DataFrame) -> pd.DataFrame:
    hit_rate = rows["captured"] / rows["incidents"]
    scores = rows.assign(hit_rate=hit_rate, pai=hit_rate / rows["land"], pei=rows["captured"] / rows["best"])
    return scores.drop(columns=["captured", "best", "incidents"])


def _forecasts(past: Panel, time: float, progress: Progress | None) -> dict[str, np.ndarray]:
    fits = fit_spots(past, progress=progress)
    counts, last = (
        np.nan_to_num(iterative_proportional_fit(past.counts, past.exposure.values)),
        np.flatnonzero(past.observed.any(axis=1))[-1],
    )
    risk = risks_at(np.array([time]), past.periods.times, fits.risk.areas.mean, fits.growth.areas.median())[0]
    usual = counts.sum(axis=0) / past.shares.sum()
    exposure = np.nan_to_num(past.exposure.values[last])
    # An area without exposure is outside the model, and can still have crime.
    modeled = risk * exposure * usual[exposure > 0].sum() / exposure.sum()
    forecast, spans = np.where(exposure > 0, modeled, usual), past.overall.spans
    # The outlook adds what the model lacks: other kinds of crime, and the latest weeks.
    if (shares := area_shares_after(past.city, past.question.selection, spans, spans[-1][1])) is not None:
        forecast = (forecast + shares * forecast.sum()) / 2
    return {MODEL: forecast, LAST_COUNTS: counts[-1], ALL_COUNTS: usual}


def _swap_gains(swapped: np.ndarray, outcome: np.ndarray, land: np.ndarray) -> np.ndarray:
    """Each area's part of the gain. As much land is swapped in as out, so its usual crime can be taken off both."""
    usual = np.abs(swapped) @ outcome / max(np.abs(swapped) @ land, 1e-300)
    return swapped * (outcome - usual * land)
