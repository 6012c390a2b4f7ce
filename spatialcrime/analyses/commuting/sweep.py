"""One model at many commuting cutoffs, against border-only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.city.commuting import flows
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.engine.diagnostics import dic_change, score_gain
from spatialcrime.engine.models.catalog import LEROUX
from spatialcrime.errors import InputError, SpatialCrimeError
from spatialcrime.question.defaults import declaration_of, with_model
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.results.result import ABOVE
from spatialcrime.runner import Fits, Runner
from spatialcrime.text import plural
from spatialcrime.views import sentences
from spatialcrime.views.estimates import chosen_factors

ABOUT_BANDS = (
    "Bands reach two standard errors each way. Where one covers the dotted line, the two cannot be told apart."
)
HEADINGS = {
    "cutoff": "Cutoff",
    "pairs": "Neighbor pairs",
    "elpd": "Predictive score",
    "gain": "Gain over border",
    "se": "Gain, standard error",
    "dic": "DIC",
    "dic_change": "DIC change",
    "dic_se": "DIC change, standard error",
    "well_above": "Areas well above",
}
MOST_CUTOFFS = 100


@dataclass(frozen=True, eq=False)
class Sweep:
    """The figures of the cutoffs that have been fitted so far."""

    plan: SweepPlan
    border: Answer
    outcomes: Fits

    @cached_property
    def answers(self) -> dict[int, Answer]:
        found = {cutoff: self.outcomes.get(question) for cutoff, question in self.plan.by_cutoff.items()}
        return {cutoff: outcome for cutoff, outcome in found.items() if isinstance(outcome, Answer)}

    @property
    def failures(self) -> list[str]:
        found = {cutoff: self.outcomes.get(question) for cutoff, question in self.plan.by_cutoff.items()}
        return [f"Cutoff {cutoff}: {error}" for cutoff, error in found.items() if isinstance(error, SpatialCrimeError)]

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = []
        for cutoff, answer in self.answers.items():
            gain, change = score_gain(answer.fit, self.border.fit), dic_change(answer.fit, self.border.fit)
            criteria, above = answer.result.criteria, int((answer.flagged()["flag"] == ABOVE).sum())
            pairs = len(answer.result.graph.pairs)
            rows.append((cutoff, pairs, criteria["elpd"], *gain.rounded(), criteria["dic"], *change.rounded(), above))
        return pd.DataFrame(rows, columns=list(HEADINGS))

    @property
    def ratios(self) -> dict[int, pd.DataFrame]:
        return {cutoff: chosen_factors(answer.result) for cutoff, answer in self.answers.items()}

    @cached_property
    def stability(self) -> pd.DataFrame:
        """Every area that is well above under border-only or at any cutoff, the steadiest first."""
        border = self.border.flagged()
        fits = [border, *(answer.flagged() for answer in self.answers.values())]
        times, complete = self._times_above, 1 + len(self.plan.by_cutoff)
        risks = pd.concat([areas["risk"] for areas in fits], axis=1)
        table = pd.DataFrame(
            {
                "Area": border["label"],
                "Well above": times.map(lambda n: "Always" if n == complete else f"{n} of {len(fits)}"),
                "Risk, border only": border["risk"],
                "Lowest": risks.min(axis=1),
                "Highest": risks.max(axis=1),
            }
        )
        order = pd.DataFrame({"times": times, "risk": border["risk"]}).query("times > 0")
        return table.loc[order.sort_values(["times", "risk"], ascending=False).index]

    @property
    def steady(self) -> pd.Index:
        """The areas that are well above in every fit so far."""
        return self.stability.index[self._times_above[self.stability.index] == 1 + len(self.answers)]

    @cached_property
    def _times_above(self) -> pd.Series:
        return sum(answer.flagged()["flag"] == ABOVE for answer in (self.border, *self.answers.values()))

    def stability_sentence(self) -> str:
        if not self.answers:
            return self._none_fitted()
        steady, benchmark = len(self.steady), sentences.benchmark(self.border.result)
        if self.stability.empty:
            return f"No area is well above {benchmark} at any of {self._fitted()}."
        text = f"{plural(steady, 'area')} {'stays' if steady == 1 else 'stay'} well above {benchmark}"
        text += f" with borders alone and at {'each of ' if len(self.answers) > 1 else ''}{self._fitted()}."
        others = len(self.stability) - steady
        return f"{text} For {others:,} more, it depends on the cutoff." if others else text

    def score_sentence(self) -> str:
        if not self.answers:
            return self._none_fitted()
        gains = [score_gain(answer.fit, self.border.fit) for answer in self.answers.values()]
        better, worse = (sum(gain.is_clear and sign * gain.gain > 0 for gain in gains) for sign in (1, -1))
        return (
            f"Against borders alone, these ties predict better at {better} of {self._fitted()}, worse at {worse}, "
            f"and about the same at {len(gains) - better - worse}."
        )

    def _fitted(self) -> str:
        done, planned = len(self.answers), len(self.plan.by_cutoff)
        return f"the {plural(done, 'cutoff')}" + ("" if done == planned else f" fitted{self._so_far()} (of {planned})")

    def _none_fitted(self) -> str:
        return f"No cutoff has been fitted{self._so_far()}."

    def _so_far(self) -> str:
        return "" if all(question in self.outcomes for question in self.plan.by_cutoff.values()) else " so far"


@dataclass(frozen=True)
class SweepPlan:
    border: Question
    by_cutoff: dict[int, Question]
    warnings: tuple[str, ...]


def plan_sweep(city: City, question: Question, cutoffs: Sequence[int]) -> SweepPlan:
    """The question's own kind of ties at each cutoff, under Leroux if its model has no score that depends on them."""
    ties, declaration = replace(Neighbors.parse(question.neighbors), rule="commuting"), declaration_of(question.model)
    flows(city, ties.segment)  # Refuses a city without them.
    if not 0 < len(cutoffs) <= MOST_CUTOFFS or not all(cutoff == int(cutoff) and cutoff >= 0 for cutoff in cutoffs):
        raise InputError(f"Give from 1 to {MOST_CUTOFFS} cutoffs, each a whole number of commuters.")
    warnings: tuple[str, ...] = ()
    if not (declaration.uses_neighbors and declaration.is_bayesian):
        question = with_model(question, LEROUX, Neighbors())
        warnings = ("The chosen model cannot be compared across cutoffs, so the usual one is shown.",)
    by_cutoff = {c: replace(question, neighbors=str(replace(ties, cutoff=c))) for c in sorted(set(map(int, cutoffs)))}
    return SweepPlan(replace(question, neighbors=str(Neighbors())), by_cutoff, warnings)


def sweep_cutoffs(run: Runner, plan: SweepPlan) -> Sweep:
    return Sweep(plan, run.fit(plan.border), run.fits(plan.by_cutoff.values()))
