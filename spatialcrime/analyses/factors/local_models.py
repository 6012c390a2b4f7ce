"""The fits that tell whether a factor's link with crime differs across the city."""

from dataclasses import dataclass, replace

import pandas as pd

from spatialcrime.city.neighbors import Neighbors
from spatialcrime.engine.models.catalog import GWPR, SVC, field_variance_name
from spatialcrime.engine.models.priors import ROLES, Prior, parse_priors, spell_priors
from spatialcrime.question.defaults import AUTO, with_model
from spatialcrime.question.question import Question

SENSITIVITY_BOUNDS = (0.1, 0.3, 0.5)
# An effect really varies if its local rate ratios surely spread by more than about 5%.
LEAST_REAL_SD = 0.05


@dataclass(frozen=True)
class FactorPlan:
    by_model: dict[str, Question]
    """The two ways to let a link vary."""
    by_bound: dict[float, Question]

    @property
    def varying(self) -> Question:
        return self.by_model[SVC]

    def quickest_first(self) -> list[Question]:
        return [self.by_model[GWPR], self.varying, *self.by_bound.values()]


def plan_factors(question: Question) -> FactorPlan:
    neighbors = Neighbors.parse(question.neighbors)
    by_model = {
        key: with_model(question, key, neighbors, question.family if key == question.model else AUTO)
        for key in (SVC, GWPR)
    }
    priors, chance = parse_priors(question.priors), ROLES["local"].default.numbers[1]
    by_bound = {
        bound: replace(by_model[SVC], priors=spell_priors(priors | {"local": Prior("pc", (bound, chance))}))
        for bound in SENSITIVITY_BOUNDS
    }
    return FactorPlan(by_model, by_bound)


def really_varies(hyperparameters: pd.DataFrame, name: str) -> bool:
    """Whether a factor's effect varies, from an svc fit, which has a field on the intercept to take up plain
    clustering."""
    return bool(hyperparameters["lower"][field_variance_name(name)] > LEAST_REAL_SD**2)
