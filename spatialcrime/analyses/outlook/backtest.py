"""The outlook's own record: made again before each of the last spells, beside maps that take no model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.analyses.outlook.data import OutlookData
from spatialcrime.analyses.outlook.model import Past, density
from spatialcrime.city.city import City
from spatialcrime.engine.diagnostics import ScoreGain
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.running import parallel_map
from spatialcrime.errors import FitError
from spatialcrime.question.places import Place
from spatialcrime.question.question import Question
from spatialcrime.runner import computation

OUTLOOK, LAST_YEAR, ALL_PAST, KERNEL = "The outlook", "Last year’s counts", "All past counts", "Kernel density"
BASELINES = (LAST_YEAR, ALL_PAST, KERNEL)
LAND_SHARES = (0.01, 0.05)
# In places. The best is chosen with hindsight, which favors the kernel.
BANDWIDTHS = (0.35, 0.7, 1.4)
TESTED_SPELLS, FEWEST_EARLIER, FEWEST_TESTED, FEWEST_INCIDENTS, SPELLS_A_YEAR = 26, 3, 3, 30, 13

type Forecaster = Callable[[int], np.ndarray]
"""From a spell to each place's score for it."""


@dataclass(frozen=True, eq=False)
class TrackRecord:
    rounds: pd.DataFrame
    """ending, method, land, caught and incidents."""

    @property
    def hit_rates(self) -> pd.DataFrame:
        """By method and share of land."""
        sums = self.rounds.groupby(["method", "land"], sort=False)[["caught", "incidents"]].sum()
        return (sums["caught"] / sums["incidents"]).unstack(sort=False)

    @property
    def rival(self) -> str:
        return str(self.hit_rates.loc[list(BASELINES)].mean(axis=1).idxmax())

    @property
    def gain(self) -> ScoreGain:
        """Over the rival, in points of hit rate, averaged over the shares of land. The error is by spell."""
        means = self.rounds.groupby(["method", "ending"])[["caught", "incidents"]].mean()
        gaps, incidents = means["caught"][OUTLOOK] - means["caught"][self.rival], means["incidents"][OUTLOOK]
        gain = gaps.sum() / incidents.sum()
        return ScoreGain(100 * gain, 100 * (gaps - gain * incidents).std() * np.sqrt(len(gaps)) / incidents.sum())


def tested_spells(past: Past) -> list[int]:
    covered = np.flatnonzero(past.spells.is_covered)
    return covered[FEWEST_EARLIER:][-TESTED_SPELLS:].tolist()


def forecasters(data: OutlookData) -> dict[tuple[str, float], Forecaster]:
    """By method and bandwidth."""
    past, ground = data.past, data.past.ground
    # Ties, such as all the places without an incident, are broken at random.
    noise = np.random.default_rng(0).random(len(ground.land), np.float32) * 1e-5 * ground.land

    def counts(spell: int, back: int) -> np.ndarray:
        return past.own.between(spell - back, spell)

    def smoothed(reach: float) -> Forecaster:
        return lambda spell: ground.by_place(ground.blur(counts(spell, spell), reach)) + noise

    return {
        (OUTLOOK, 0): lambda spell: past.shares(spell, data.lessons.weights(spell)),
        (LAST_YEAR, 0): lambda spell: ground.by_place(counts(spell, SPELLS_A_YEAR)) + noise,
        (ALL_PAST, 0): lambda spell: ground.by_place(counts(spell, spell)) + noise,
        **{(KERNEL, reach): smoothed(reach) for reach in BANDWIDTHS},
    }


def score(
    data: OutlookData, methods: dict[tuple[str, float], Forecaster], progress: Progress | None = None
) -> TrackRecord:
    past, ground = data.past, data.past.ground

    def one_round(spell: int, _: Progress | None) -> list[tuple[object, ...]]:
        happened = ground.by_place(past.own.between(spell, spell + 1))
        rows: list[tuple[object, ...]] = []
        for key, forecast in methods.items():
            scores = density(ground, forecast(spell), data.is_inside)
            order = ground.ranked(scores, LAND_SHARES[-1] * data.land, len(scores))
            for share in LAND_SHARES:
                # The place that the limit cuts through counts in part, so that every method has the same land.
                part = ((share * data.land - ground.land[order].cumsum()) / ground.land[order] + 1).clip(0, 1)
                rows.append((past.spells.last_days[spell], *key, share, part @ happened[order], data.counts[spell]))
        return rows

    found = [row for rows in parallel_map(one_round, tested_spells(past), progress) for row in rows]
    rounds = pd.DataFrame(found, columns=["ending", "method", "reach", "land", "caught", "incidents"])
    caught = rounds.groupby(["method", "land", "reach"])["caught"].transform("sum")
    is_best = caught == caught.groupby([rounds["method"], rounds["land"]]).transform("max")
    return TrackRecord(rounds[is_best].drop_duplicates(["ending", "method", "land"]).drop(columns="reach"))


@computation("The outlook’s back-test", Question.of_counts)
def track_record(city: City, question: Question, progress: Progress | None, place: Place) -> TrackRecord:
    data = OutlookData.of(city, question, place)
    tested = tested_spells(data.past)
    if len(tested) < FEWEST_TESTED or data.counts[tested].sum() < FEWEST_INCIDENTS:
        raise FitError(
            f"A back-test takes {FEWEST_EARLIER + FEWEST_TESTED} four-week spells, with {FEWEST_INCIDENTS} incidents "
            "to test on. This record has too few, so the outlook is untested."
        )
    return score(data, forecasters(data), progress)
