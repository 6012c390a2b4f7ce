"""How areas' risks move together in the posterior, kept in little space and given as each draw's rank in each area."""

from dataclasses import dataclass

import numpy as np

from spatialcrime.engine.ep.hyperparameters import Hyperparameters, Setting
from spatialcrime.engine.ep.propagation import Mixture, Propagation
from spatialcrime.engine.ep.skew_correction import is_thin
from spatialcrime.engine.likelihood import rough_sites
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.running import numerical_guard

DRAWS, SETTINGS = 2000, 20
# Thin data leave the variances so open that fewer settings make a sum's interval a tenth too wide.
THIN_SETTINGS = 100
# Only the ranks are used, and they settle sooner than the means.
SLACK = 20.0


@dataclass(frozen=True)
class Sampled:
    """PyMC's own draws, thinned."""

    kept: np.ndarray

    @classmethod
    def of(cls, log_risks: np.ndarray) -> Sampled:
        return cls(_ranked(log_risks[:: max(len(log_risks) // DRAWS, 1)]))

    def ranks(self, model: Model) -> np.ndarray:
        return self.kept


@dataclass(frozen=True)
class Redrawn:
    """The fast engine's: settings of the hyperparameters, at which the field is solved again and drawn from."""

    settings: tuple[Setting, ...]
    draws: tuple[int, ...]

    @classmethod
    def of(cls, model: Model, mixture: Mixture) -> Redrawn:
        count = THIN_SETTINGS if is_thin(model) else SETTINGS
        evenly = np.searchsorted(np.cumsum(mixture.weights), (np.arange(count) + 0.5) / count)
        chosen, times = np.unique(evenly, return_counts=True)
        return cls(tuple(mixture.cells[index].setting for index in chosen), tuple(times * DRAWS // count))

    def ranks(self, model: Model) -> np.ndarray:
        random, sites, parts = np.random.default_rng(0), rough_sites(model.y, model.offset), []
        with numerical_guard():
            propagation = Propagation(Hyperparameters(model))
            for setting, count in zip(self.settings, self.draws, strict=True):
                here = propagation.condition(setting, sites, slack=SLACK)
                sites = here.sites
                parts.append(propagation.draw(here, count, random).astype(np.float32))
        return _ranked(random.permutation(np.vstack(parts)))


def _ranked(draws: np.ndarray) -> np.ndarray:
    ranks = np.empty(draws.shape, np.uint16)
    np.put_along_axis(ranks, draws.argsort(axis=0), np.arange(len(draws))[:, None], axis=0)
    return ranks
