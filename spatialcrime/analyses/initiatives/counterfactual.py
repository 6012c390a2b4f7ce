"""What places would have had without an initiative, from how places with pasts like theirs went on.

Places are chosen because they were bad, and then fall back by themselves. So the expected count is a mixture of each
place's pasts, short and long. The weights are those that fit the untouched places over the very same dates, and all
such places over earlier stretches. Whatever share of a bad spell passed there is taken to have passed here.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from spatialcrime.analyses.initiatives.units import Units
from spatialcrime.engine.mixture import fit_weights
from spatialcrime.errors import FitError

# In days.
HALF_LIVES, OTHERS_HALF_LIFE, YEAR, SHORTEST_STEP, SHORTEST_PAST = (45, 180, 720, np.inf), 1680, 364, 182, 84
EARLIER_STRETCHES, FEWEST_PEERS, MOST_PEERS = 4, 8, 300
# Above the rate of the place with this rank, a place's own past speaks for itself.
BUSY_RANK = 50
DISTANCES, RESAMPLES = (1000, 3000), 24


@dataclass(frozen=True, eq=False)
class Expectation:
    total: float
    swing: float
    """The variance of the log rate around that: what places do by themselves, and what the weights leave open."""
    peers: np.ndarray
    """The untouched units that set its level, the most alike first."""


class Stretches:
    """A stretch of dates, number 0, and earlier ones as long. Days are numbered as in `Events`."""

    def __init__(self, units: Units, start: int, days: int) -> None:
        self.units, self.start, self.days = units, start, days
        self.step = max(days, SHORTEST_STEP)
        self.count = max((start - SHORTEST_PAST) // self.step + 1, 0)
        self.happened, self.pasts = cache(self._happened), cache(self._pasts)

    def start_of(self, number: int) -> int:
        return self.start - number * self.step

    def _happened(self, number: int) -> np.ndarray:
        return self.units.own.between(self.start_of(number), self.start_of(number) + self.days)

    def _pasts(self, number: int) -> np.ndarray:
        """A row per unit, and a column per way to sum up its past. Each column adds up to 1."""
        own, start = self.units.own.occasions, self.start_of(number)
        faded = np.column_stack([own.between(0, start, life) for life in HALF_LIVES])
        credible = faded[:, 2] / (faded[:, 2] + np.sort(faded[:, 2])[-min(BUSY_RANK, own.size // 2 + 1)] + 1e-9)
        years = range(start - YEAR, -1, -YEAR)
        season = sum((own.between(day, min(day + self.days, start)) for day in years), np.zeros(own.size))
        others = [other.between(0, start, OTHERS_HALF_LIFE) for other in self.units.others]
        table = np.column_stack([faded, faded * credible[:, None], season, *others, np.ones(own.size)])
        # A past that is not on record yet says what the whole record does.
        table[:, ~table.any(axis=0)] = faded[:, [-1]] + 1e-9
        return table / table.sum(axis=0)

    def sizes(self, number: int) -> np.ndarray:
        """About each unit's share of the last year or two."""
        return self.pasts(number)[:, 1:3].mean(axis=1)


def expect(
    stretches: Stretches,
    number: int,
    chosen: np.ndarray,
    is_free: np.ndarray,
    is_over: bool = True,
    resamples: int = RESAMPLES,
) -> Expectation:
    """For the `chosen` units in that stretch, in which only those that are `is_free` are read.

    Unless the stretch `is_over`, none is read, and the city is taken to stay at the level of the one before.
    """
    if is_free.sum() < FEWEST_PEERS:
        raise FitError("Too little of the city is left, outside the places and their ring, to compare them with.")
    sizes = stretches.sizes(number)
    rank = np.average(_ranks(sizes)[chosen], weights=sizes[chosen] + 1e-12)
    numbers = range(number + (not is_over), min(number + 1 + EARLIER_STRETCHES, stretches.count))
    lessons = [_Lesson.of(stretches, own, rank, is_free, own == number) for own in numbers]
    if not (lessons and lessons[0].counts.any()):
        raise FitError("The record has too few incidents elsewhere to say what these places would have had.")
    known = [lesson for lesson in lessons if lesson.counts.any()]
    parts, counts, peers = (
        np.concatenate([getattr(own, name) for own in known]) for name in ("parts", "counts", "peers")
    )
    own_parts, latest = stretches.pasts(number)[chosen] * known[0].level, np.arange(len(peers)) < len(known[0].peers)

    def fitted(importance: np.ndarray, start: np.ndarray | None = None) -> tuple[np.ndarray, float]:
        """The weights, and how many times their fit the peers had in the latest stretch."""
        seen, totals = counts > 0, importance @ parts
        # A past that the peers hardly have would otherwise get any weight at all.
        totals = totals.clip(min=np.median(totals) / 5)
        weights = fit_weights(parts[seen], (importance * counts)[seen], totals, start, prior=0.1)
        return weights, (importance * latest) @ counts / ((importance * latest) @ parts @ weights)

    (weights, lift), random = fitted(np.ones(len(peers))), np.random.default_rng(0)
    resampled = (fitted(random.exponential(size=len(sizes))[peers], weights) for _ in range(resamples))
    totals, expected = (
        [own_lift * own_parts.sum(axis=0) @ own for own, own_lift in resampled],
        lift * own_parts @ weights,
    )
    shared = _covariances(stretches.units.centers, known, weights)
    drift = shared @ _pair_sums(stretches.units.centers[chosen], expected) / expected.sum() ** 2
    return Expectation(float(expected.sum()), float(drift + np.var(np.log(totals))), known[0].peers)


@dataclass(frozen=True, eq=False)
class _Lesson:
    peers: np.ndarray
    parts: np.ndarray
    counts: np.ndarray
    level: float
    """The city's count, as the free units show it."""

    @classmethod
    def of(cls, stretches: Stretches, number: int, rank: float, is_free: np.ndarray, only_free: bool) -> _Lesson:
        """From the units nearest to that rank."""
        sizes, happened = stretches.sizes(number), stretches.happened(number)
        order = np.argsort(np.abs(_ranks(sizes) - rank), kind="stable")
        peers = (order[is_free[order]] if only_free else order)[:MOST_PEERS]
        level = happened[is_free].sum() / max(sizes[is_free].sum(), 1e-9) + 1e-9
        return cls(peers, stretches.pasts(number)[peers] * level, happened[peers], level)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-values, kind="stable"))


def _pair_sums(centers: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The sums of products: of each with itself, and of the pairs in each band of distance."""
    tree = scipy.spatial.KDTree(centers)
    return np.diff([0, values @ values, *tree.count_neighbors(tree, np.array(DISTANCES, float), weights=values)])


def _covariances(centers: np.ndarray, lessons: list[_Lesson], weights: np.ndarray) -> np.ndarray:
    """Of units' log rates around their expectations, in the order of `_pair_sums`, without Poisson's own part."""
    found, possible = np.zeros((2, 1 + len(DISTANCES)))
    for lesson in lessons:
        expected = lesson.parts @ weights * lesson.counts.sum() / (lesson.parts @ weights).sum()
        found += _pair_sums(centers[lesson.peers], lesson.counts - expected)
        found[0] -= expected.sum()
        possible += _pair_sums(centers[lesson.peers], expected)
    return np.minimum.accumulate((found / possible.clip(min=1e-9)).clip(min=0))
