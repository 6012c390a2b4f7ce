"""Many models of the same counts, ranked where their scores can be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spatialcrime.analyses.compare.ranking import ComparisonPlan, Ranking, confounded, rank
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.diagnostics import Moran, moran_test, morans_i
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import (
    GLM,
    LEROUX,
    MODELS,
    SPARSE,
)
from spatialcrime.engine.models.model import FAMILIES
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.memo import remembered
from spatialcrime.question.defaults import family_of
from spatialcrime.question.question import Question
from spatialcrime.results.answer import Answer
from spatialcrime.results.result import Result
from spatialcrime.runner import Fits, Runner, answered, required
from spatialcrime.text import joined, plural
from spatialcrime.views import sentences
from spatialcrime.views.estimates import chosen_factors, rate_ratios

RECOMMENDED, BEST, TIED, WORSE, UNRANKED = "Recommended", "Best score", "Tied", "Worse", "Not comparable"
RUNNERS_UP = 4
HEADINGS = {
    "name": "Model",
    "ties": "Neighbors",
    "distribution": "Counts",
    "standing": "Standing",
    "elpd": "Score",
    "gain": "Gap",
    "se": "SE",
    "loo_mae": "MAE",
    "dic": "DIC",
    "waic": "WAIC",
    "mad": "MAD",
    "mse": "MSE",
    "r2": "R²",
    "moran_before": "I before",
    "moran_p": "p",
    "moran_after": "I after",
}
TIPS = {
    "Standing": "A model ties with the best unless it is clearly behind: as a rule, by over 4 and two standard errors.",
    "Score": "Leave-one-out log score: how well each area’s count is predicted from the others. Higher is better.",
    "Gap": "The score minus the best model’s.",
    "SE": "The standard error of that difference.",
    "MAE": "The average miss, in incidents, when an area is predicted from the others.",
    "DIC": "Lower is better, among models with the same count distribution only.",
    "WAIC": "Lower is better, among models with the same count distribution only.",
    "MAD": "Mean absolute deviation of fitted from observed. It flatters models with an effect per area.",
    "MSE": "Mean squared error of fitted against observed. It flatters models with an effect per area.",
    "R²": "Cameron and Windmeijer’s, on Pearson residuals.",
    "I before": "Moran’s I of plain Poisson regression’s residuals, under these neighbors (else borders).",
    "p": "From 999 shuffles of those residuals between areas.",
    "I after": "Moran’s I of this model’s residuals. An effect per area usually takes it a little below zero.",
}
DECIMALS = dict.fromkeys(["Score", "Gap", "SE", "DIC", "WAIC", "AIC"], 0) | {
    "MAE": 1,
    "MAD": 1,
    "MSE": 1,
    "p": 3,
}
ABOUT_TIES = (
    "Each model predicts every area’s count from the other areas. The solid dots cannot be told from the best, and "
    "the hollow ones are the closest of those that predict clearly worse."
)
HOW_TO_READ = (
    "Only the score ranks the models. DIC and WAIC do not compare across count distributions, and MAD, MSE and R² "
    "reward a model for copying the counts."
)
_SHORT_FAMILIES = {"negbin": "neg. bin.", "quasipoisson": "quasi-P."}
_KEYS = ["model", "neighbors", "family", *HEADINGS, "aic"]


@dataclass(frozen=True, eq=False)
class Standings:
    """The standings of the models that have been fitted so far."""

    plan: ComparisonPlan
    outcomes: Fits

    @cached_property
    def answers(self) -> dict[Question, Answer]:
        return answered({asked: self.outcomes[asked] for asked in self.plan.questions if asked in self.outcomes})

    @cached_property
    def ranking(self) -> Ranking | None:
        return rank({question: answer.fit for question, answer in self.answers.items()})

    @property
    def baseline(self) -> Answer:
        return required(self.outcomes[self.plan.baseline])

    @property
    def failures(self) -> list[str]:
        found = {question: self.outcomes.get(question) for question in self.plan.questions}
        return [f"{label(q)}: {error}" for q, error in found.items() if isinstance(error, SpatialCrimeError)]

    @property
    def order(self) -> list[Question]:
        """The questions by leave-one-out score, then the models that have none."""
        return list(dict.fromkeys([*(self.ranking.gaps if self.ranking else ()), *self.answers]))

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame([self._row(question) for question in self.order], columns=_KEYS)

    def shown(self, ranked: bool) -> pd.DataFrame:
        """The linear models' likelihood is of log rates, so they get a table of their own."""
        table = self.table[(self.table["standing"] != UNRANKED) == ranked]
        headings = HEADINGS if ranked else {"name": "Model", "ties": "Neighbors", "aic": "AIC"} | HEADINGS
        table = table[list(headings)].rename(columns=headings)
        return (
            table if ranked else table.dropna(axis=1, how="all").drop(columns=["Counts", "Standing"], errors="ignore")
        )

    def for_download(self) -> pd.DataFrame:
        return pd.concat([self.shown(ranked=True), self.shown(ranked=False)])

    def leaders(self) -> pd.DataFrame:
        """The tied models and the next few. Those far behind would flatten the chart's scale."""
        gaps, tied = (self.ranking.gaps, self.ranking.tied) if self.ranking else ({}, [])
        close = [question for place, question in enumerate(gaps) if question in tied or place < len(tied) + RUNNERS_UP]
        rows = [
            (label(q), *gaps[q].rounded(), q in tied, self.ranking and q == self.ranking.recommended) for q in close
        ]
        return pd.DataFrame(rows, columns=["label", "gain", "se", "tied", "recommended"]).astype(
            {"tied": bool, "recommended": bool}
        )

    def headline(self) -> str:
        crime = sentences.crime_name(self.baseline.result)
        if waiting := sum(question not in self.outcomes for question in self.plan.questions):
            return f"{crime}: {waiting} of {len(self.plan.questions)} models are still to be fitted."
        if self.ranking is None:
            return f"{crime}: none of these models has a leave-one-out score, so none is recommended."
        choice, tied, ranked = self.ranking.recommended, len(self.ranking.tied), len(self.ranking.gaps)
        text = f"{crime}: use {description(choice)}."
        if ranked == 1:
            return f"{text} It is the only model that could be ranked."
        if tied == 1:
            return f"{text} It clearly predicts best of {plural(ranked, 'model')}."
        return f"{text} Of {ranked} ranked models, {tied} tie for best, and it is the most standard."

    def clustering(self) -> str:
        if _moran_before(self.baseline, str(Neighbors())).p < 0.05:
            return "Nearby areas are more alike than the factors explain, so a model that uses neighbors is called for."
        return "Nearby areas are not clearly more alike than the factors explain."

    def ratios(self, neighbors: str) -> dict[str, pd.DataFrame]:
        """The rate ratios of each model under these neighbors, in its first family."""
        found: dict[str, pd.DataFrame] = {}
        for question, answer in self.answers.items():
            if question.neighbors == neighbors or not MODELS[question.model].uses_neighbors:
                found.setdefault(MODELS[question.model].name, chosen_factors(answer.result))
        return found

    def ratio_table(self) -> pd.DataFrame:
        return pd.concat(
            {label(q): rate_ratios(a.result) for q, a in self.answers.items()}, names=["Model"]
        ).reset_index(level=0)

    def neighbor_choices(self) -> dict[str, str]:
        """The neighbors under which Leroux and the sparse model were both asked for."""
        keys = [question.neighbors for question in self.plan.questions if question.model == SPARSE]
        return {key: short_neighbors(Neighbors.parse(key)) for key in keys}

    def worth_mapping(self) -> list[Question]:
        """Three that differ: the recommended one, and the best sparse and plain models."""
        first = self.ranking.recommended if self.ranking else self.order[0]
        return [first, *(next((q for q in self.order if q.model == key), first) for key in (SPARSE, GLM))]

    def confounding(self, neighbors: str) -> str:
        ratios, names = self.ratios(neighbors), [MODELS[key].name for key in (LEROUX, SPARSE)]
        if not all(name in ratios for name in names):
            return ""
        spatial, restricted = (ratios[name] for name in names)
        both = spatial.assign(other=restricted["Rate ratio"]).loc[confounded(spatial, restricted)]
        shifts = [f"{row['Factor']} ({row['Rate ratio']:.2f} against {row['other']:.2f})" for _, row in both.iterrows()]
        if not shifts:
            return "No sign of spatial confounding: the sparse model’s rate ratios are all inside Leroux’s intervals."
        return (
            f"Possible spatial confounding. Leroux and the sparse model disagree on {joined(shifts)}. Leroux lets "
            "location explain what it can, and the sparse model credits the factors first. The data cannot say "
            "which is right, so quote both."
        )

    def _row(self, question: Question) -> dict[str, object]:
        result, uses_neighbors = self.answers[question].result, MODELS[question.model].uses_neighbors
        before = _moran_before(self.baseline, question.neighbors)
        row: dict[str, object] = {
            "model": question.model,
            "neighbors": question.neighbors if uses_neighbors else None,
            "family": result.question.family,
            "name": MODELS[question.model].name,
            "ties": short_neighbors(result.neighbors) if uses_neighbors else None,
            "distribution": _SHORT_FAMILIES.get(result.question.family, FAMILIES[result.question.family]),
            "standing": UNRANKED,
            "moran_before": before.value,
            "moran_p": before.p,
            "moran_after": morans_i(*_residuals(result, result.graph)),
            **result.criteria,
        }
        if self.ranking and (gap := self.ranking.gaps.get(question)):
            row["gain"], row["se"] = gap.rounded()
            standings = {self.ranking.best: BEST, self.ranking.recommended: RECOMMENDED}
            row["standing"] = standings.get(question, TIED if question in self.ranking.tied else WORSE)
        return row


def compare_models(run: Runner, plan: ComparisonPlan) -> Standings:
    baseline = run.fit(plan.baseline)
    return Standings(plan, {**run.fits(plan.questions), plan.baseline: baseline})


def short_neighbors(neighbors: Neighbors) -> str:
    if neighbors.cutoff is None:
        return "Sphere of influence" if neighbors.rule == "soi" else "Border"
    return ", ".join(filter(None, [f"Commuting > {neighbors.cutoff}", neighbors.segment, neighbors.weight]))


def label(question: Question) -> str:
    declaration = MODELS[question.model]
    ties = [short_neighbors(Neighbors.parse(question.neighbors))] if declaration.uses_neighbors else []
    unusual = [FAMILIES[family]] if (family := family_of(question)) != declaration.families[0] else []
    return " · ".join([declaration.name, *ties, *unusual])


def description(question: Question) -> str:
    ties = f" with {sentences.neighbor_words(Neighbors.parse(question.neighbors))}"
    model = sentences.model_words(question.model, family_of(question))
    return f"the {model}{ties if MODELS[question.model].uses_neighbors else ''}"


@remembered
def _moran_before(baseline: Answer, neighbors: str) -> Moran:
    return moran_test(*_residuals(baseline.result, build_graph(baseline.data.city, Neighbors.parse(neighbors))))


def _residuals(result: Result, graph: Graph) -> tuple[np.ndarray, Graph]:
    modeled = result.counts.index.to_numpy()
    return (result.counts - result.areas["fitted"][modeled]).to_numpy(), graph.among(modeled)
