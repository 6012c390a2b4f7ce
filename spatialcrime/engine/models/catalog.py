"""The models on offer. An entry here reaches both engines, every page and the command line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models import fields
from spatialcrime.engine.models.model import INTERCEPT, Covariate, Model, Term
from spatialcrime.engine.models.priors import Prior, Variance

LEROUX, BYM, BESAG, SPATIAL_ERROR, SPATIAL_LAG, SPARSE = "leroux", "bym", "besag", "error", "lag", "sparse"
SVC, GLM, GWPR, LINEAR_LAG, LINEAR_ERROR = "svc", "glm", "gwpr", "linear-lag", "linear-error"
# Without an effect per area, Poisson intervals are far too narrow.
POISSON_FIRST, NEGBIN_FIRST = ("poisson", "negbin"), ("negbin", "poisson")


@dataclass(frozen=True)
class TermInputs:
    """What a model's terms are made from."""

    graph: Graph
    fixed: tuple[Covariate, ...]
    observed: np.ndarray
    priors: tuple[Prior, ...]
    """One for each of the declaration's `variance_roles`."""

    def variance(self, name: str, inverted: bool = False) -> Variance:
        return Variance(name, self.priors[0].log_density, inverted)

    @property
    def fixed_design(self) -> np.ndarray:
        return np.column_stack([covariate.values for covariate in self.fixed])


@dataclass(frozen=True)
class Declaration:
    name: str
    use_when: str
    terms: Callable[[TermInputs], tuple[Term, ...]] = lambda _: ()
    variance_roles: tuple[str, ...] = ()
    """Whose priors its terms' variances take."""
    families: tuple[str, ...] = POISSON_FIRST
    """The first is what `auto` means."""
    uses_neighbors: bool = True
    learns_tie_weight: bool = False
    is_bayesian: bool = True
    """The others have a fitting method of their own, in place of the two engines."""
    has_kernel: bool = False
    is_slow: bool = False
    """To fit or to load, so that a page which fills in as it goes leaves it for last."""

    def prior_roles(self, family: str) -> list[str]:
        roles = [*self.variance_roles, *(["size"] if family == "negbin" else []), "slope"]
        return roles if self.is_bayesian else []


def field_variance_name(coefficient: str) -> str:
    return f"tau2_{coefficient}"


def _varying_coefficients(given: TermInputs) -> tuple[Term, ...]:
    field, (level, slope) = fields.scaled_car(given.graph, given.variance("")), given.priors
    priors = {c.name: level if c.name == INTERCEPT else slope for c in given.fixed if c.is_measure}
    return tuple(
        replace(field, variance=Variance(field_variance_name(name), prior.log_density), varies=name)
        for name, prior in priors.items()
    )


# From the most usual to the least: among models that predict equally well, the earliest is recommended.
MODELS = {
    LEROUX: Declaration(
        "Leroux",
        "Use this first: it learns from the data how much neighbors resemble each other.",
        lambda given: (fields.leroux_car(given.graph, given.variance("tau2")),),
        ("area",),
        learns_tie_weight=True,
    ),
    BYM: Declaration(
        "BYM",
        "Use this to split each area’s risk into a part shared with its neighbors and a part of its own.",
        lambda given: (
            fields.intrinsic_car(given.graph, given.variance("tau2")),
            fields.independent(given.graph.size, given.variance("sigma2")),
        ),
        ("area",),
        learns_tie_weight=True,
    ),
    BESAG: Declaration(
        "Besag",
        "Use this for a smooth map of lasting risk, with one area’s spike treated as noise.",
        lambda given: (fields.scaled_car(given.graph, given.variance("tau2")),),
        ("field",),
        NEGBIN_FIRST,
    ),
    SPATIAL_ERROR: Declaration(
        "Spatial error",
        "Use this when unmeasured causes of crime are likely to be shared between neighbors.",
        lambda given: (fields.spatial_error(given.graph, given.variance("tau2")),),
        ("area",),
    ),
    SPATIAL_LAG: Declaration(
        "Spatial lag",
        "Use this when conditions in one area may raise crime in its neighbors, to measure that spillover.",
        lambda given: (fields.spatial_lag(given.graph, given.variance("tau2"), given.fixed_design),),
        ("area",),
    ),
    SPARSE: Declaration(
        "Sparse",
        "Use this to check whether the spatial effects are hiding a factor’s link with crime.",
        lambda given: (
            fields.moran_patterns(
                given.graph, given.variance("tau", inverted=True), given.fixed_design * given.observed[:, None]
            ),
        ),
        ("pattern",),
        NEGBIN_FIRST,
    ),
    SVC: Declaration(
        "Varying coefficients",
        "Use this to find out whether a factor matters more in some parts of the city than in others.",
        _varying_coefficients,
        ("field", "local"),
        NEGBIN_FIRST,
        is_slow=True,
    ),
    GLM: Declaration(
        "Plain regression (GLM)",
        "Use this as a baseline: it has the factors alone and ignores neighbors.",
        families=NEGBIN_FIRST,
        uses_neighbors=False,
    ),
    GWPR: Declaration(
        "Geographically weighted (GWPR)",
        "Use this to explore local patterns, with a separate regression around every area.",
        families=("quasipoisson", "poisson"),
        uses_neighbors=False,
        is_bayesian=False,
        has_kernel=True,
    ),
    LINEAR_LAG: Declaration(
        "Linear lag",
        "Use this to match a textbook spatial lag regression on log rates, when counts are high.",
        families=("normal",),
        is_bayesian=False,
        is_slow=True,
    ),
    LINEAR_ERROR: Declaration(
        "Linear error",
        "Use this to match a textbook spatial error regression on log rates, when counts are high.",
        families=("normal",),
        is_bayesian=False,
        is_slow=True,
    ),
}


def declare(key: str, data: Model, graph: Graph, priors: Mapping[str, Prior]) -> Model:
    """`data`, a model without terms, made into the named one."""
    declaration, data = MODELS[key], with_slope_prior(data, priors)
    chosen = tuple(priors[role] for role in declaration.variance_roles)
    terms = declaration.terms(TermInputs(graph, data.fixed, np.isfinite(data.counts), chosen))
    return replace(data, terms=terms, size_prior=priors["size"])


def with_slope_prior(data: Model, priors: Mapping[str, Prior]) -> Model:
    (variance,) = priors["slope"].numbers
    return replace(
        data, covariates=tuple(replace(c, prior_variance=variance) if c.is_measure else c for c in data.covariates)
    )
