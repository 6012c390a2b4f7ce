"""Hyperparameters and their priors.

Formulas here use arithmetic operators only, so they accept both numbers and PyMC's symbols.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Variance:
    """The scale of a term, or of the negative binomial's extra noise."""

    name: str
    log_prior: Callable[[Any], Any]
    """Log density of the log variance, up to a constant."""
    inverted: bool = False
    """Whether `name` refers to 1 / variance, as a precision or a size does."""

    def reported(self, log_variance: Any) -> Any:
        return math.e ** (-log_variance if self.inverted else log_variance)


@dataclass(frozen=True)
class Shape:
    """A parameter of a term's structure, uniform between two bounds. Engines work on its logit."""

    name: str
    lower: float = 0.0
    upper: float = 1.0

    def reported(self, logit: Any) -> Any:
        return self.lower + (self.upper - self.lower) / (1 + math.e ** (-logit))


def inverse_gamma(shape: float, scale: float) -> Callable[[Any], Any]:
    """Inverse-gamma on a variance, which is gamma(shape, rate=scale) on its reciprocal."""
    return lambda log_variance: -shape * log_variance - scale * math.e ** (-log_variance)


def penalized_complexity(bound: float, chance: float) -> Callable[[Any], Any]:
    """An exponential standard deviation, which exceeds `bound` with probability `chance`."""
    rate = -math.log(chance) / bound
    return lambda log_variance: log_variance / 2 - rate * math.e ** (log_variance / 2)
