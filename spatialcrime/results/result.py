"""A fit and its counts: what pages, JSON and files are made from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaincc

from spatialcrime.city.city import Measure, Span
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.engine.fit import LocalCoefficients, Risks
from spatialcrime.engine.graph import Graph
from spatialcrime.question.covariates import Covariates, correlations
from spatialcrime.question.question import Question

RATED, THIN, NO_EXPOSURE, NO_COUNT = "rated", "too few people", "no exposure", "no count"
NO_FACTOR = "a missing factor"
ABOVE, BELOW = "Well above", "Well below"


@dataclass(frozen=True)
class Bar:
    """What "well above" and "well below" the city's rate mean."""

    ratio: float = 1.5
    certainty: float = 0.95


USUAL_BAR = Bar()


@dataclass(frozen=True, eq=False)
class Scope:
    """What was counted, whatever the model."""

    simulated: bool
    question: Question
    spans: tuple[Span, ...]
    period_shortened: bool
    cautions: tuple[str, ...]
    exposure_noun: str
    areas: pd.DataFrame
    """id, label, district, status, exposure, and observed with _lower, _upper and _estimate. NaN is unknown.

    `masked` is whether the count is a range, in which case `observed` is NaN too.
    """
    total: int
    left_out: int
    """Of that total, the sensitive records that are in no area's count."""
    unplaced: int
    measures: dict[str, Measure]
    """The factors in the model."""
    measure_notes: tuple[str, ...]
    """What the exposure and those factors lack."""

    @property
    def neighbors(self) -> Neighbors:
        return Neighbors.parse(self.question.neighbors)


@dataclass(frozen=True, eq=False)
class Result(Scope):
    """Its areas also have expected, residual, filled_in, and fitted and risk with _lower and _upper 95% limits."""

    graph: Graph
    risks: Risks
    """For the areas that have a fitted value."""
    counts: pd.Series
    """Of the same areas, with each range at its estimate."""
    crude: CrudeRisks
    """Of every area, from those counts."""
    covariates: Covariates
    engine: str
    coefficients: pd.DataFrame
    hyperparameters: pd.DataFrame
    criteria: dict[str, float]
    diagnostics: dict[str, float]
    local: LocalCoefficients | None
    """The local coefficients of svc and gwpr."""
    effects: pd.DataFrame | None
    """The direct, indirect and total effects of the lag models."""
    notes: tuple[str, ...]

    @cached_property
    def factor_correlations(self) -> pd.DataFrame:
        return correlations(self.covariates.terms, self.counts.index.to_numpy())

    def flagged(self, bar: Bar = USUAL_BAR) -> pd.DataFrame:
        """`areas` with chance_above, chance_below, flag, high_on_record and rank.

        A flag takes both the model and the counts. The rank puts the areas that are well above first and those that
        are high on record next, each by its estimate or its crude risk, whichever is lower.
        """
        chances = pd.DataFrame(
            {
                "chance_above": self.risks.chance_above(bar.ratio),
                "chance_below": 1 - self.risks.chance_above(1 / bar.ratio),
            },
            self.areas.index[self.areas["fitted"].notna()],
        )
        areas = self.areas.join(chances[self.areas["status"][chances.index] == RATED])
        above, below = self.crude.sides(bar.ratio, bar.certainty)
        above &= (areas["chance_above"] > bar.certainty).to_numpy()
        below &= (areas["chance_below"] > bar.certainty).to_numpy()
        risk, rated = areas["risk"].to_numpy(), areas["status"] == RATED
        high = self.crude.sides(1, bar.certainty)[0] & (risk > 1)
        order = np.lexsort([-risk, -np.minimum(risk, self.crude.ratio), ~high, ~above, ~rated])
        return areas.assign(
            flag=np.select([above, below], [ABOVE, BELOW], ""),
            high_on_record=high,
            rank=pd.Series(order.argsort() + 1, areas.index, "Int64").where(rated),
        )

    def __repr__(self) -> str:
        return f"Result({self.question})"


@dataclass(frozen=True)
class CrudeRisks:
    """What the counts say without a model. A flag or a high rank needs it too, so factors alone give neither.

    Each array has an entry per area, which is NaN where it is unobserved.
    """

    ratio: np.ndarray
    """Observed over expected."""
    p_value: np.ndarray
    """One-sided, on the side of its ratio: the lower of the area's own and that with its bordering areas added.

    A single incident is no sign of a high risk, and has 1.
    """

    @classmethod
    def of(cls, limits: np.ndarray, expected: np.ndarray, borders: Graph) -> CrudeRisks:
        """A count that is a range is taken as close to the expected one as its limits allow."""
        counts = expected.clip(*limits)
        ratio = counts / np.where(expected > 0, expected, np.nan)
        alone = np.where(np.isnan(ratio), 0, [counts, expected])
        observed, due = np.stack([alone, alone + alone @ borders.adjacency], axis=1)
        # Poisson tails, in the form that also takes a count that is not whole.
        tails = np.where(ratio > 1, gammainc(observed, due), gammaincc(observed + 1, due))
        p_value = np.where((ratio > 1) & (counts <= 1), 1, tails.min(axis=0))
        return cls(ratio, np.where(np.isnan(ratio), np.nan, p_value))

    def sides(self, ratio: float, certainty: float) -> tuple[np.ndarray, np.ndarray]:
        """Where the counts bear out a risk above this ratio, and where one below its reciprocal."""
        beyond_chance = self.p_value < 1 - certainty
        return beyond_chance & (self.ratio > ratio), beyond_chance & (self.ratio < 1 / ratio)
