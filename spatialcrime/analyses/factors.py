"""What is associated with this crime, and does that differ across the city?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.settling import with_model
from spatialcrime.models.catalog import field_variance_name
from spatialcrime.models.model import Covariate
from spatialcrime.models.prior_choices import ROLES, Prior, parse_priors, spell_priors
from spatialcrime.neighbors.rules import Neighbors

SENSITIVITY_BOUNDS = (0.1, 0.3, 0.5)
# An effect really varies if its local rate ratios surely spread by more than about 5%.
LEAST_REAL_SD = 0.05
HIGH_VIF = 5.0


@dataclass(frozen=True)
class FactorPlan:
    svc: Question
    gwpr: Question
    by_bound: dict[float, Question]


def plan_factors(question: Question) -> FactorPlan:
    neighbors = Neighbors.parse(question.neighbors)
    svc, gwpr = (
        with_model(question, key, neighbors, *([question.family] if key == question.model else []))
        for key in ("svc", "gwpr")
    )
    priors, chance = parse_priors(question.priors), ROLES["local"].default.numbers[1]
    by_bound = {
        bound: replace(svc, priors=spell_priors(priors | {"local": Prior("pc", (bound, chance))}))
        for bound in SENSITIVITY_BOUNDS
    }
    return FactorPlan(svc, gwpr, by_bound)


def really_varies(hyperparameters: pd.DataFrame, name: str) -> bool:
    """From an svc fit, which has a field on the intercept to take up plain clustering."""
    return bool(hyperparameters["lower"][field_variance_name(name)] > LEAST_REAL_SD**2)


def correlations(covariates: tuple[Covariate, ...], rows: np.ndarray) -> pd.DataFrame:
    """As the model sees them: transformed, with gaps filled."""
    return pd.DataFrame({c.name: c.values[rows] for c in covariates if c.is_measure}).corr()


def variance_inflation(correlation: pd.DataFrame) -> pd.Series:
    return pd.Series(np.linalg.inv(correlation).diagonal(), correlation.index)


def confounded(spatial: pd.DataFrame, restricted: pd.DataFrame) -> list[str]:
    """The covariates whose rate ratio in the sparse model is outside the Leroux model's 95% interval."""
    return list(spatial.index[~restricted["Rate ratio"].between(spatial["95% low"], spatial["95% high"])])
