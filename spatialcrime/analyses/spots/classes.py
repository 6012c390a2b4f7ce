"""The two models over time, and the spots where they overlap."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from spatialcrime.analyses.spots.fitting import (
    SEASONED_YEARS,
    CityTrend,
    chance_of_at_most,
    city_trend,
    fit_spots,
    pooled_rates,
    risks_at,
)
from spatialcrime.city.city import City
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.fit import FAST, INTERVAL, Progress, Risks
from spatialcrime.question.panel import over_time, prepare_panel
from spatialcrime.question.periods import Periods
from spatialcrime.question.question import Question
from spatialcrime.results.answer import scope_of_panel
from spatialcrime.results.result import RATED, CrudeRisks, Scope
from spatialcrime.runner import computation

CERTAINTY = 0.95
# An area is quiet lately if its trend gave a count as low as its latest less than this chance.
QUIET_CHANCE = 0.1
HOT, COLD, COOLING, WARMING = "Hot spot", "Cold spot", "High but falling", "Low but rising"
HIGH, LOW, NEITHER = "High, no clear trend", "Low, no clear trend", "Not clearly high or low"
CITY, NO_CHANGE = "city", "no-change"
AGAINST = {CITY: "The city’s trend", NO_CHANGE: "No change"}


@dataclass(frozen=True, eq=False)
class Spots(Scope):
    """Arrays by period have a row per period and a column per area."""

    periods: Periods
    shares: np.ndarray
    """Of a whole period's incidents, the share that falls on its covered dates."""
    counts: np.ndarray
    """With each range at its estimate."""
    limits: np.ndarray
    """The lower and the upper ones."""
    exposure: np.ndarray
    expected: np.ndarray
    risk: Risks
    growth: Risks
    """Against the city, over the whole span."""
    crude: CrudeRisks
    """Over all the periods."""
    city_trend: CityTrend
    size: float
    hyperparameters: dict[str, pd.DataFrame]
    diagnostics: list[dict[str, float]]

    @property
    def step(self) -> str:
        """What growth is quoted per."""
        return "year" if self.periods.years >= SEASONED_YEARS else self.periods.by

    def per_step(self, ratio: np.ndarray | float) -> np.ndarray:
        years = {"year": 1, "quarter": 1 / 4, "month": 1 / 12}[self.step]
        return ratio ** (years / np.ptp(self.periods.times))

    def city_growth(self) -> np.ndarray:
        """The city's growth per step, with its 95% limits."""
        return self.per_step(np.array([self.city_trend.ratio, *self.city_trend.limits()]))

    def flagged(self, against: str = CITY) -> pd.DataFrame:
        """`areas` with relative_risk, growth and own_growth, their limits and chances, and the class that these give.

        An area is high or low only if its counts are too. One to watch is high or rising, and not quiet lately.
        """
        trend = self._own_growth(CERTAINTY) if against == NO_CHANGE else self.growth
        figures = pd.DataFrame(
            {
                "relative_risk": self.risk.mean,
                **dict(zip(("risk_lower", "risk_upper"), self.risk.interval(), strict=True)),
                **self._per_step_columns("growth", trend),
                **self._per_step_columns("own_growth", self._own_growth(INTERVAL[1])),
                "chance_high": self.risk.chance_above(1),
                "chance_rising": trend.chance_above(1),
            }
        )
        rated = self.areas["status"] == RATED
        areas, quiet = self.areas.join(figures[rated]), self._is_quiet_lately() & rated
        high, low = np.array(sides(areas["chance_high"])) & self.crude.sides(1, CERTAINTY)
        rising, falling = sides(areas["chance_rising"])
        cases = {
            HOT: high & rising,
            COLD: low & falling,
            COOLING: high & falling,
            WARMING: low & rising,
            HIGH: high,
            LOW: low,
            NEITHER: rated,
        }
        both = np.prod([np.maximum(areas[name], 1 - areas[name]) for name in ("chance_high", "chance_rising")], axis=0)
        return areas.assign(
            flag=np.select(list(cases.values()), list(cases), ""),
            chance=np.where((high | low) & (rising | falling), both, np.nan),
            quiet_lately=quiet,
            watch=(high | (low & rising)) & ~quiet,
        )

    def _per_step_columns(self, name: str, growth: Risks) -> dict[str, np.ndarray]:
        figures = self.per_step(np.array([growth.median(), *growth.interval()]))
        return dict(zip((name, f"{name}_lower", f"{name}_upper"), figures, strict=True))

    def _own_growth(self, certainty: float) -> Risks:
        """The growth against no change, and so as uncertain as the city's trend too.

        It is exact at this `certainty`.
        """
        middle = np.log(self.growth.median())[:, None]
        widening = np.hypot(1, self.city_trend.normal_error(certainty) * self.growth.mean / self.growth.sd)[:, None]
        quantiles = middle + (self.growth.log_quantiles - middle) * widening + np.log(self.city_trend.ratio)
        return replace(self.growth, log_quantiles=quantiles)

    @property
    def latest(self) -> int:
        """The last period with any incident."""
        return int(np.flatnonzero(np.nansum(self.counts, axis=1))[-1])

    def _is_quiet_lately(self) -> np.ndarray:
        due = self.expected[self.latest] * self.along_trend[self.latest]
        return chance_of_at_most(self.limits[1, self.latest], due, self.size) < QUIET_CHANCE

    @cached_property
    def along_trend(self) -> np.ndarray:
        """Relative risk by period."""
        return risks_at(self.periods.times, self.periods.times, self.risk.mean, self.growth.median())

    def risk_in(self, period: int) -> pd.Series:
        """The trend, moved toward that period's own count as far as the noise allows."""
        trend = self.along_trend[period]
        moved = trend * (1 + self.counts[period] / self.size) / (1 + trend * self.expected[period] / self.size)
        return pd.Series(moved).where(self.areas["status"] == RATED)

    def rates(self, members: np.ndarray) -> np.ndarray:
        """The rates of some areas together, per unit of exposure and whole period."""
        return pooled_rates(self.counts, self.exposure, members) / self.shares

    def history(self, area: int) -> pd.DataFrame:
        """The last three columns are for whole periods."""
        lower, upper = self.limits[:, :, area]
        observed, expected = np.where(lower == upper, lower, np.nan), self.expected[:, area] / self.shares
        columns = {
            "Period": self.periods.labels,
            "Observed": observed,
            "Observed, low": lower,
            "Observed, high": upper,
            "At that pace": self.counts[:, area] / self.shares,
            "Its trend": expected * self.along_trend[:, area],
            "At the city’s rate": expected,
        }
        return pd.DataFrame(columns)


def sides(chances: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Where it is clearly above, and where clearly below."""
    return chances > CERTAINTY, chances < 1 - CERTAINTY


@computation("Hot and cold spots", over_time)
def find_spots(city: City, question: Question, progress: Progress | None, engine: str = FAST) -> Spots:
    panel = prepare_panel(city, question)
    fits = fit_spots(panel, engine, progress)
    limits, expected = np.nansum(panel.limits * panel.observed, axis=1), np.nansum(panel.expected, axis=0)
    return Spots(
        **vars(scope_of_panel(panel)),
        periods=panel.periods,
        shares=panel.shares,
        counts=panel.counts,
        limits=panel.limits,
        exposure=panel.exposure.values,
        expected=replace(panel, area_shares=np.ones(1)).expected,
        risk=fits.risk.areas,
        growth=fits.growth.areas,
        crude=CrudeRisks.of(limits, expected, build_graph(city, Neighbors())),
        city_trend=city_trend(panel),
        size=fits.growth.size,
        hyperparameters={"Relative risk": fits.risk.hyperparameters, "Growth": fits.growth.hyperparameters},
        diagnostics=[fit.diagnostics for fit in (fits.risk, fits.growth) if fit.diagnostics],
    )
