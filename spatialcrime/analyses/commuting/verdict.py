"""The fixed test of whether commuting ties help: which fits it takes, and its verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from spatialcrime.city.city import City
from spatialcrime.city.commuting import segments_of
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, LEARNED, Neighbors, build_graph
from spatialcrime.engine.diagnostics import ScoreGain, score_gain
from spatialcrime.engine.fit import Fit, Progress
from spatialcrime.engine.models.catalog import (
    LEROUX,
)
from spatialcrime.engine.models.fields import TIE_WEIGHT
from spatialcrime.question.defaults import with_model
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner, computation, required

PLACEBOS = 19
MOST_RETAINED = 0.5
# Fixed beforehand, so that no choice on the page can shop for a verdict.
VERDICT_MODEL, VERDICT_TIES = LEROUX, Neighbors("commuting", DEFAULT_CUTOFF, LEARNED)


@dataclass(frozen=True)
class VerdictPlan:
    border: Question
    learned: Question
    equal: Question
    placebos: tuple[Question, ...]
    by_segment: dict[str, Question]

    @property
    def needed(self) -> list[Question]:
        return [self.border, self.equal, self.learned]


@dataclass(frozen=True)
class Verdict:
    learned: ScoreGain
    """Against border-only, as are the other gains."""
    equal: ScoreGain
    weight: tuple[float, float, float] | None
    """Median and 95% limits. None when there is no tie above the cutoff."""
    retained: float
    """The share of real ties that a rewiring keeps."""
    placebo_gains: tuple[float, ...] | None
    """None until all of them have been fitted."""

    @property
    def gains_clearly(self) -> bool:
        return self.learned.is_clear and self.learned.gain > 0

    @property
    def placebos_inform(self) -> bool:
        return self.retained <= MOST_RETAINED

    @property
    def awaits_placebos(self) -> bool:
        return self.gains_clearly and self.placebos_inform and self.placebo_gains is None

    @property
    def placebos_as_good(self) -> int:
        return sum(gain >= self.learned.gain for gain in self.placebo_gains or ())

    @property
    def helps(self) -> bool:
        undermined = self.placebos_inform and self.placebos_as_good > 0
        return self.gains_clearly and not self.awaits_placebos and not undermined


def plan_verdict(city: City, question: Question) -> VerdictPlan:
    def under(neighbors: Neighbors) -> Question:
        return with_model(question, VERDICT_MODEL, neighbors)

    return VerdictPlan(
        border=under(Neighbors()),
        learned=under(VERDICT_TIES),
        equal=under(Neighbors("commuting", DEFAULT_CUTOFF)),
        placebos=tuple(under(replace(VERDICT_TIES, placebo=seed + 1)) for seed in range(PLACEBOS)),
        by_segment={segment: under(replace(VERDICT_TIES, segment=segment)) for segment in segments_of(city)},
    )


def reach_verdict(run: Runner, question: Question) -> Verdict:
    """The placebos are fitted only if they could overturn it, and count whenever they have been."""
    plan = plan_verdict(run.city, question)
    fits = {asked: run.fit(asked).fit for asked in plan.needed}
    retained = run.need(retained_by_placebo(question))
    placebos = plan.placebos
    if not judge(plan, fits, retained).awaits_placebos:
        placebos = tuple(asked for asked in placebos if run.request_for(asked) in run.outcomes)
    return judge(plan, fits | {asked: required(own).fit for asked, own in run.fits(placebos).items()}, retained)


@computation("Placebo ties", lambda question: Question(question.city))
def retained_by_placebo(city: City, question: Question, progress: Progress | None) -> float:
    real, placebo = (build_graph(city, replace(VERDICT_TIES, placebo=seed)).learned for seed in (0, 1))
    return float(np.isin(placebo.keys, real.keys).mean()) if real and placebo else 1.0


def judge(plan: VerdictPlan, fits: Mapping[Question, Fit], retained: float) -> Verdict:
    border, learned = fits[plan.border], fits[plan.learned]
    weights = learned.hyperparameters.filter([TIE_WEIGHT.name], axis=0).to_numpy()
    gains = tuple(score_gain(fits[placebo], border).gain for placebo in plan.placebos if placebo in fits)
    return Verdict(
        learned=score_gain(learned, border),
        equal=score_gain(fits[plan.equal], border),
        weight=tuple(weights[0].tolist()) if len(weights) else None,
        retained=retained,
        placebo_gains=gains if len(gains) == PLACEBOS else None,
    )
