"""The fits to compare, and their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from spatialcrime.city.city import City
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, EQUAL, LEARNED, Neighbors, build_graph
from spatialcrime.engine.diagnostics import CLEAR_SCORE_GAIN, ScoreGain, score_gain
from spatialcrime.engine.fit import Fit
from spatialcrime.engine.models.catalog import BYM, GLM, LEROUX, MODELS, SPARSE, SPATIAL_ERROR, SPATIAL_LAG
from spatialcrime.engine.models.priors import COMMUTING_STUDY_PRIORS
from spatialcrime.errors import InputError
from spatialcrime.question.defaults import AUTO, declaration_of, with_model
from spatialcrime.question.question import Question

# The commuting study's models. All are Poisson, under border and commuting neighbors.
STUDY_MODELS = (LEROUX, BYM, SPATIAL_ERROR, SPATIAL_LAG, SPARSE, GLM)
HOPELESS_CHANCE = 0.001


@dataclass(frozen=True)
class ComparisonPlan:
    questions: tuple[Question, ...]
    """From the most usual to the least."""
    baseline: Question
    """The Poisson regression whose residuals show the clustering that a model has to explain."""

    def quickest_first(self) -> list[Question]:
        return sorted(self.questions, key=lambda question: MODELS[question.model].is_slow)


@dataclass(frozen=True)
class Ranking:
    """The order of the fits that have leave-one-out scores."""

    gaps: dict[Question, ScoreGain]
    """From the best score down."""
    tied: list[Question]
    """The best and those that cannot be told from it, in the plan's order."""

    @property
    def best(self) -> Question:
        return next(iter(self.gaps))

    @property
    def recommended(self) -> Question:
        return self.tied[0]


def plan_comparison(
    city: City, question: Question, models: Sequence[str] = tuple(MODELS), study_only: bool = False
) -> ComparisonPlan:
    """The question's cutoff and kind of commuter apply to the commuting rows. The study has its own priors."""
    if study_only:
        question = replace(question, priors=(*COMMUTING_STUDY_PRIORS, *question.priors))
    asked = Neighbors.parse(question.neighbors)
    build_graph(city, asked)  # Refuses commuting that the city lacks.
    ties = asked if asked.cutoff is not None else Neighbors("commuting", DEFAULT_CUTOFF)
    ties = replace(ties, weight=EQUAL) if ties.weight == LEARNED else ties
    of_study = [Neighbors(), *([] if city.commuting is None else [ties])]
    learned = [] if city.commuting is None else [replace(ties, weight=LEARNED)]

    chosen = [key for key in MODELS if MODELS[key] in map(declaration_of, models)]
    usual = [
        with_model(question, key, neighbors, question.family)
        for key in chosen
        for neighbors in [*of_study, Neighbors("soi"), *(learned if key == LEROUX else [])]
    ]
    study = [with_model(question, key, n, "poisson") for key in chosen if key in STUDY_MODELS for n in of_study]
    questions = study if study_only else usual + study if question.family == AUTO else usual
    if not questions:
        raise InputError(
            f"There is nothing to compare. Choose among: {', '.join(STUDY_MODELS if study_only else MODELS)}."
        )
    return ComparisonPlan(tuple(dict.fromkeys(questions)), with_model(question, GLM, Neighbors(), "poisson"))


def rank(fits: Mapping[Question, Fit]) -> Ranking | None:
    """`fits` is in the plan's order."""
    scores = {question: fit.leave_one_out.log_score for question, fit in fits.items() if fit.leave_one_out}
    if not scores:
        return None
    order = sorted(scores, key=lambda question: -scores[question].sum())
    gaps = {question: score_gain(fits[question], fits[order[0]]) for question in order}
    tied = [q for q in scores if not gaps[q].is_clear and not _hopeless(scores[q] - scores[order[0]])]
    return Ranking(gaps, tied)


def _hopeless(gains: np.ndarray) -> bool:
    """A disastrous miss in one area inflates the standard error enough to pass for a tie.

    This is Chernoff's bound on the chance that a resample of the areas would put the model ahead.
    """
    if gains.sum() > -CLEAR_SCORE_GAIN:
        return False
    tilts = np.geomspace(1e-3, 10, 30)[:, None]
    return bool(len(gains) * (logsumexp(tilts * gains, axis=1).min() - np.log(len(gains))) < np.log(HOPELESS_CHANCE))


def confounded(spatial: pd.DataFrame, restricted: pd.DataFrame) -> list[str]:
    """The covariates whose rate ratio in the sparse model is outside the Leroux model's 95% interval."""
    return list(spatial.index[~restricted["Rate ratio"].between(spatial["95% low"], spatial["95% high"])])
