"""How often 95% intervals hold the truth, on simulated maps from flat to very uneven."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.models.model import Covariate, Model
from spatialcrime.engine.models.over_time import RISK, declare_panel
from spatialcrime.engine.models.priors import parse_priors
from spatialcrime.engine.panel import fit_panel
from spatialcrime.privacy.counts import ProtectedCounter
from tests.helpers.truth import draw_counts, from_precision, laplacian, leroux_field, model_of, true_log_risk

SLOPES, PERIODS, GROWTH = np.array([-0.3, 0.2]), 4, "both"


class SimulatedMap:
    """Irregular areas with two covariates, one of them clustered. `ties` each also go to job centers.

    With `ranges`, the models get every count as its band.
    """

    def __init__(self, seed, size=300, ties=0, ranges=False):
        self.ranges = ranges
        self.random = random = np.random.default_rng(seed)
        points, pull = random.uniform(size=(size, 2)), random.lognormal(0, 1.3, size)
        sides = Delaunay(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        borders = sides[np.linalg.norm(np.diff(points[sides], axis=1)[:, 0], axis=1) < 3.5 / size**0.5]
        commutes = [random.integers(size, size=ties * size), random.choice(size, ties * size, p=pull / pull.sum())]
        self.graph = Graph.from_pairs(size, borders, np.column_stack(commutes))
        self.x, people = random.normal(size=(size, 2)), random.lognormal(0, 0.4, size)
        self.x[:, 0] = (self.x[:, 0] + self.field("besag")) / 2**0.5
        self.people = people / people.mean()

    def field(self, key):
        """Of that model's kind, with a random degree of dependence and a standard deviation of 1."""
        adjacency, random, size = self.graph.adjacency.toarray(), self.random, self.graph.size
        if key == "glm":
            return np.zeros(size)
        if key == "leroux":
            field = leroux_field(adjacency, random, random.uniform())
        elif key == "bym":
            share = random.uniform()
            field = share**0.5 * self.field("besag") + (1 - share) ** 0.5 * random.normal(size=size)
        elif key in ("error", "lag"):
            spread = np.eye(size) - random.uniform(0, 0.9) * self.graph.averaging.toarray()
            field = np.linalg.solve(spread, random.normal(size=size))
        elif key == "sparse":
            field = true_log_risk(key, adjacency, self.x, np.zeros(2), random)[0]
        else:
            field = from_precision(laplacian(adjacency), random)
        return (field - field.mean()) / field.std()

    def covered(self, key, per_area, sd, priors=()):
        """The share of areas. `key` is a model, or one of the two over time, RISK and GROWTH."""
        if key in (RISK, GROWTH):
            return self._covered_over_time(key, per_area, sd, priors)
        family, expected = MODELS[key].families[0], per_area * self.people
        local_slope = self.field(key) * sd / 3 if key == "svc" else 0
        risk = self._averaging_one(self.x @ SLOPES + sd * self.field(key) + local_slope * self.x[:, 0])
        counts = draw_counts(expected * risk, family, self.random, self._size(sd))
        return _share_inside(
            risk, fit_fast(self._banded(model_of(key, self.graph, counts, expected, self.x, family, priors))).risks
        )

    def _covered_over_time(self, key, per_area, sd, priors):
        """The incidents are spread over the periods. Log growth over them all varies half as much as log risk."""
        times, slopes = np.linspace(-0.5, 0.5, PERIODS), self.field("bym") * sd / 2 * (key == GROWTH)
        risk = self._averaging_one(self.x @ SLOPES + sd * self.field("bym"))
        expected = np.tile(per_area * self.people / PERIODS, PERIODS)
        means = expected * (risk * np.exp(np.outer(times, slopes))).ravel()
        counts = draw_counts(means, "negbin", self.random, self._size(sd / 2))
        covariates = [Covariate(f"x{n}", np.tile(column, PERIODS)) for n, column in enumerate(self.x.T) if key == RISK]
        data = self._banded(Model(counts, expected, tuple(covariates), (), "negbin"))
        model = declare_panel(key, data, self.graph, self.graph, times, np.arange(PERIODS), parse_priors(priors))
        truth = risk if key == RISK else np.exp(slopes - model.combination.benchmark @ slopes)
        return _share_inside(truth, fit_panel(model).areas)

    def _banded(self, model):
        if not self.ranges:
            return model
        records = pd.DataFrame({"area": np.arange(len(model.counts)), "weight": model.counts, "sensitive": True})
        counts = ProtectedCounter(records.assign(time=pd.NaT), np.zeros(len(records), bool)).count(())
        return replace(model, counts=counts.estimate, limits=counts.limits)

    def _averaging_one(self, log_risk):
        return np.exp(log_risk) / np.average(np.exp(log_risk), weights=self.people)

    def _size(self, sd):
        """Of a negative binomial whose noise is up to as uneven as the map."""
        return (max(sd, 0.01) * self.random.uniform(0.05, 1)) ** -2


def _share_inside(truth, risks):
    lower, upper = risks.interval()
    return ((lower < truth) & (truth < upper)).mean()
