"""A declared model, translated for PyMC.

NUTS mixes best on the linear predictor where counts are high, and on standardized effects where they are
low. Real cities have both, so each effect is sampled as its standardized distance from a rough guess that
weighs the area's count against the current variances. That is an exact change of variables: a poor guess
can make sampling slow, but never wrong.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any
from urllib.parse import quote

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from numpy.polynomial import chebyshev
from scipy import sparse

from spatialcrime.engine.ep.hyperparameters import Structure
from spatialcrime.engine.likelihood import interval_factor, rough_sites
from spatialcrime.engine.models.model import PERIOD_VARIANCE, SIZE, Model, Term
from spatialcrime.engine.models.priors import Shape, Variance

# A log determinant is smooth in a shape's logit, so a Chebyshev series can stand in for it.
CHEBYSHEV_TERMS = 64
WIDEST_LOGIT = 12.0
READOUT, MEAN_LOG_RISK = "combination", "mean_log_risk"


def translate(model: Model) -> tuple[pm.Model, list[str]]:
    """The PyMC model, and the names of the variables to record."""
    with pm.Model() as translated:
        log_variances = {variance.name: _log_variance(variance) for variance in model.variances}
        fields = [_Field(term, log_variances[term.variance.name]) for term in model.terms]
        coefficients = pm.Flat("coefficients", shape=len(model.fixed))
        log_risk, period_effects = pt.dot(model.fixed_design, coefficients), []
        if model.periods is not None:
            period_effects = [pm.Normal("period_effects", 0, PERIOD_VARIANCE**0.5, shape=model.period_design.shape[1])]

        precision, shift = rough_sites(model.y, model.offset)
        noise = 1 / precision + (1 / translated[SIZE] if model.family == "negbin" else 0)
        for index, field in enumerate(fields):
            design, residual = model.design(field.term), shift / precision - log_risk
            if model.periods is None:
                later = sum(_times(model.design(f.term).power(2), f.variance) for f in fields[index + 1 :])
                log_risk += field.sample(design, residual, noise + later, coefficients)
            else:
                rivals = [f.variance for f in fields[index + 1 :] if f.term.design is field.term.design]
                log_risk += field.sample(design, residual, noise, coefficients, rivals)
        log_risk += sum(_times(model.period_design, effects) for effects in period_effects)

        intercept_shift = sum(field.level for field in fields) * np.eye(len(model.fixed))[0]
        beta = pm.Deterministic("beta", coefficients - intercept_shift)
        prior_sd = np.sqrt([covariate.prior_variance for covariate in model.fixed])
        pm.Potential("prior_beta", pm.logp(pm.Normal.dist(0, prior_sd), beta).sum())

        pm.Deterministic(MEAN_LOG_RISK, log_risk.mean())
        if model.periods is None:
            pm.Deterministic("log_risk", log_risk)
        if model.combination:
            latent = pt.concatenate([*(field.values for field in fields), *period_effects, beta])
            figures, weights = _times(model.combination.matrix, latent), model.combination.benchmark
            pm.Deterministic(READOUT, figures if weights is None else figures - pt.dot(weights, figures))

        mean, (lower, upper) = pt.exp(log_risk + model.offset), model.y_limits
        if model.family == "negbin":
            pm.NegativeBinomial("count", mu=mean, alpha=translated[SIZE], observed=lower)
        else:
            pm.Poisson("count", mu=mean, observed=lower)
        if widest := int((upper - lower).max()):
            size = translated[SIZE] if model.family == "negbin" else np.inf
            pm.Potential("intervals", pt.log(interval_factor(lower, upper - lower, widest, mean, size)).sum())
    return translated, [variable.name for variable in translated.deterministics]


def field_name(term: Term) -> str:
    return f"field_{term.variance.name}"


def _safe(name: str) -> str:
    """Names can come from the analyst's columns, and PyMC gives some characters a meaning."""
    return quote(name, safe="")


class _Field:
    def __init__(self, term: Term, log_variance: Any) -> None:
        self.term, self.log_variance = term, log_variance
        self.logits = [_logit(shape) for shape in term.shapes]
        self.weighted = list(zip(term.weights_at(self.logits), term.parts, strict=True))
        diagonal = sum(weight * part.diagonal()[: term.size] for weight, part in self.weighted)
        self.variance = pt.exp(log_variance) / diagonal
        """Of each element, given the others."""
        self.level: Any = 0.0
        """The field's mean, where the intercept carries it."""
        self.values: Any = None

    def sample(
        self, design: sparse.csr_array, residual: Any, noise: Any, coefficients: Any, rivals: Sequence[Any] = ()
    ) -> Any:
        """Add the field to the model, and return what it adds to the predictor.

        `noise` is each row's. `rivals` is each element's: the variances of later fields that act on the same rows.
        """
        term, name = self.term, _safe(self.term.variance.name)
        information = _times(design.power(2).T, 1 / noise)
        # Dividing an exact zero sends PyTensor's rewrites into an endless loop.
        share = 1 / (1 + information * sum(rivals)) if rivals else 1
        spread = 1 / (1 / self.variance + information * share)
        field = pt.sqrt(spread) * pm.Flat(f"raw_{name}", shape=term.size)
        if not _is_dense(design) or term.design is None:
            field += spread * share * _times(design.T, residual / noise)
        log_density = pt.log(spread).sum() / 2

        # A free mean trades off against the intercept in a funnel, so it is sampled apart from the rest.
        has_level = term.zero_sums is None and term.design is None and bool(term.shapes)
        sums = sparse.csr_array(np.ones((1, term.size))) if has_level else term.zero_sums
        if sums is not None:
            unit = sparse.diags_array(sums.sum(axis=1) ** -0.5) @ sums
            unused = _times(unit, field)
            field -= _times(unit.T, unused)
            # Any proper prior will do for the directions projected away.
            log_density += pm.logp(pm.Normal.dist(0, pt.sqrt(self.variance.mean())), unused).sum()
        whole = pt.concatenate([field, coefficients]) if term.spillover else field
        if has_level:
            # Raising the level raises every element and lowers the intercept.
            lift = np.ones(term.size)
            if term.spillover:
                lift = np.concatenate([lift, -np.eye(term.parts[0].shape[0] - term.size)[0]])
            stiffness = sum(weight * (lift @ part @ lift) for weight, part in self.weighted)
            level_variance = pt.exp(self.log_variance) / stiffness
            self.level = pt.sqrt(level_variance) * pm.Flat(f"level_{name}")
            # Otherwise the pull is exactly zero, too.
            if term.spillover:
                self.level -= sum(weight * pt.dot(part @ lift, whole) for weight, part in self.weighted) / stiffness
            log_density += pt.log(level_variance) / 2
            whole += self.level * lift

        self.values = whole = pm.Deterministic(_safe(field_name(term)), whole)
        squares = sum(weight * _quadratic(part, whole) for weight, part in self.weighted)
        normalizer = _log_det(term, self.logits) - term.rank * self.log_variance
        pm.Potential(f"density_{name}", log_density + (normalizer - squares * pt.exp(-self.log_variance)) / 2)
        return _times(design, field)


def _log_variance(variance: Variance) -> Any:
    name = _safe(variance.name)
    value = pm.Flat(f"log_{name}", initval=-1.0)
    pm.Potential(f"prior_{name}", variance.log_prior(value))
    pm.Deterministic(name, variance.reported(value))
    return value


def _logit(shape: Shape) -> Any:
    """A logistic logit is a uniform shape."""
    value = pm.Logistic(f"logit_{shape.name}")
    pm.Deterministic(shape.name, shape.reported(value))
    return value


def _log_det(term: Term, logits: list[Any]) -> Any:
    if not logits:
        return 0.0
    structure, nodes = Structure(term), chebyshev.chebpts1(CHEBYSHEV_TERMS)
    table = [structure.log_det(point) for point in product(WIDEST_LOGIT * nodes, repeat=len(logits))]
    to_weights = np.linalg.inv(chebyshev.chebvander(nodes, CHEBYSHEV_TERMS - 1))
    value = pt.as_tensor(np.reshape(table, (CHEBYSHEV_TERMS,) * len(logits)))
    for logit in reversed(logits):
        angle = pt.arccos(pt.clip(logit / WIDEST_LOGIT, -0.9999, 0.9999))
        value = pt.dot(value, pt.dot(pt.cos(angle * np.arange(CHEBYSHEV_TERMS)), to_weights))
    return value


def _is_dense(matrix: sparse.sparray) -> bool:
    return matrix.nnz > matrix.shape[0] * matrix.shape[1] / 4


def _times(matrix: sparse.sparray, vector: Any) -> Any:
    if matrix.shape[0] == matrix.shape[1] and (matrix != sparse.eye_array(matrix.shape[0])).nnz == 0:
        return vector
    if _is_dense(matrix):
        return pt.dot(matrix.toarray(), vector)
    entries = matrix.tocoo()
    return pt.inc_subtensor(pt.zeros(matrix.shape[0])[entries.row], entries.data * vector[entries.col])


def _quadratic(matrix: sparse.csr_array, vector: Any) -> Any:
    if _is_dense(matrix):
        return pt.dot(vector, _times(matrix, vector))
    above = sparse.triu(matrix, k=1, format="coo")
    crossed = (2 * above.data * vector[above.row] * vector[above.col]).sum() if above.nnz else 0.0
    return (matrix.diagonal() * vector**2).sum() + crossed
