"""Counts drawn from a known truth, for the tests and the validation script.

Each field is written out from its textbook definition with dense algebra, and shares no code with the models.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from spatialcrime.city.city import CrimeType
from spatialcrime.engine.models.catalog import declare
from spatialcrime.engine.models.model import Covariate, Model
from spatialcrime.engine.models.priors import parse_priors


def laplacian(adjacency):
    return np.diag(adjacency.sum(axis=1)) - adjacency


def from_precision(precision, random):
    """Directions without precision are left out. The symmetric root is the same on every processor, which
    eigenvectors are not."""
    values, vectors = np.linalg.eigh(precision)
    kept = values > 1e-9
    return vectors[:, kept] @ (random.normal(size=len(values)) @ vectors[:, kept] / np.sqrt(values[kept]))


def leroux_field(adjacency, random, rho=0.9, tau2=0.7):
    return from_precision((rho * laplacian(adjacency) + (1 - rho) * np.eye(len(adjacency))) / tau2, random)


def smooth_field(adjacency, random, sd):
    """Intrinsic, scaled to a typical standard deviation. For a connected graph."""
    structure = laplacian(adjacency)
    variances = np.linalg.inv(structure + 1 / len(structure)).diagonal() - 1 / len(structure)
    return sd * from_precision(structure, random) / np.exp(np.log(variances).mean() / 2)


def true_log_risk(key, adjacency, x, slopes, random, slope_sds=0.0):
    """Log relative risks under the named model, and each area's slopes."""
    size, local = len(x), np.tile(slopes, (len(x), 1))
    spread = np.eye(size) - 0.7 * adjacency / adjacency.sum(axis=1, keepdims=True).clip(min=1)
    if key == "lag":
        return np.linalg.solve(spread, x @ slopes + random.normal(0, 0.4, size)), local
    if key == "svc":
        local = local + np.column_stack(
            [smooth_field(adjacency, random, sd) for sd in slope_sds * np.ones(len(slopes))]
        )
    field = np.zeros(size)
    if key == "leroux":
        field = leroux_field(adjacency, random)
    elif key == "bym":
        field = 0.7 * from_precision(laplacian(adjacency), random) + random.normal(0, 0.25, size)
    elif key in ("besag", "svc"):
        field = smooth_field(adjacency, random, 0.5)
    elif key == "error":
        field = np.linalg.solve(spread, random.normal(0, 0.4, size))
    elif key == "sparse":
        design = np.column_stack([np.ones(size), x])
        projection = np.eye(size) - design @ np.linalg.pinv(design)
        patterns = np.linalg.eigh(projection @ adjacency @ projection)[1][:, -50:]
        onto = patterns @ patterns.T
        field = from_precision(onto @ laplacian(adjacency) @ onto, random)
    return (x * local).sum(axis=1) + field, local


def draw_counts(means, family, random, size=5.0):
    return random.poisson(means * (random.gamma(size, 1 / size, len(means)) if family == "negbin" else 1)).astype(float)


def model_of(key, graph, counts, expected, x, family="poisson", priors=()):
    covariates = tuple(Covariate(f"x{number + 1}", column) for number, column in enumerate(x.T))
    return declare(key, Model(counts, expected, covariates, (), family), graph, parse_priors(priors))


def with_counts(city, counts):
    """The city with one crime type, "Planted", in place of its own."""
    return replace(
        city,
        incidents=None,
        counts=pd.DataFrame({"Planted": counts}),
        crime_types={"Planted": CrimeType(("Planted",), False)},
        tally={"Planted": {"counted": int(counts.sum())}},
    )
