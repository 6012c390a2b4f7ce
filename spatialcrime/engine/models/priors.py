"""Hyperparameters and their priors, which an analyst sees and changes as `role=form:numbers`.

Formulas here use arithmetic operators only, so they accept both numbers and PyMC's symbols.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from spatialcrime.errors import InputError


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


class Number(NamedTuple):
    name: str
    lowest: float
    highest: float
    usual: float


class Form(NamedTuple):
    label: str
    sentence: str
    numbers: tuple[Number, ...]


_SHAPE = Number("shape", 0.001, 1000.0, 1.0)
FORMS = {
    "invgamma": Form(
        "Inverse-gamma", "inverse-gamma({:g}, {:g}) on the variance", (_SHAPE, Number("scale", 1e-5, 1000.0, 0.01))
    ),
    "pc": Form(
        "Penalized complexity",
        "penalized complexity, P(sd > {:g}) = {:g}",
        (Number("bound", 0.01, 100.0, 0.3), Number("chance", 1e-4, 0.9, 0.01)),
    ),
    "gamma": Form("Gamma", "gamma({:g}, rate {:g})", (_SHAPE, Number("rate", 1e-5, 1000.0, 0.01))),
    "normal": Form("Normal", "normal with mean 0 and variance {:g}", (Number("variance", 1e-4, 1e6, 1e5),)),
}


@dataclass(frozen=True)
class Prior:
    form: str
    numbers: tuple[float, ...]

    def log_density(self, log_variance: Any) -> Any:
        density: Callable[..., Any] = penalized_complexity if self.form == "pc" else inverse_gamma
        return density(*self.numbers)(log_variance)

    def sentence(self) -> str:
        return FORMS[self.form].sentence.format(*self.numbers)

    def __str__(self) -> str:
        return f"{self.form}:{','.join(f'{number:.10g}' for number in self.numbers)}"


class Role(NamedTuple):
    label: str
    default: Prior
    forms: tuple[str, ...] = ("invgamma", "pc")


# Chosen for their coverage in benchmarks/coverage.py. Area effects and patterns are unscaled: their standard
# deviation is several times the map's on a dense graph.
ROLES = {
    "area": Role("Area effects", Prior("pc", (10, 0.05))),
    "field": Role("Smooth fields", Prior("pc", (3, 0.05))),
    "local": Role("Local slopes", Prior("pc", (0.3, 0.01))),
    "pattern": Role("Spatial patterns", Prior("pc", (10, 0.05))),
    "growth": Role("Area trends", Prior("pc", (2, 0.05))),
    "size": Role("Negative binomial size", Prior("gamma", (1, 0.01)), ("gamma",)),
    "slope": Role("Slopes", Prior("normal", (100_000,)), ("normal",)),
}
COMMUTING_STUDY_PRIORS = ("area=invgamma:1,0.01", "pattern=invgamma:0.5,0.0005")


def parse_priors(changes: Iterable[str] = ()) -> dict[str, Prior]:
    """Every role's prior. A later change to a role replaces an earlier one."""
    return {role: choice.default for role, choice in ROLES.items()} | dict(map(_parse, changes))


def spell_priors(priors: Mapping[str, Prior]) -> tuple[str, ...]:
    """The priors that are not the default, as text."""
    return tuple(f"{role}={prior}" for role, prior in priors.items() if prior != ROLES[role].default)


def _parse(text: str) -> tuple[str, Prior]:
    role, form, *written = [*filter(None, re.split(r"[=:,()\s]+", text.lower())), "", ""]
    if role not in ROLES:
        raise InputError(f'"{text}" is not a prior. Write it like field=pc:0.5,0.01, for one of: {", ".join(ROLES)}.')
    if form not in ROLES[role].forms:
        raise InputError(f'The {role} prior must be {" or ".join(ROLES[role].forms)}, such as "{ROLES[role].default}".')
    wanted = FORMS[form].numbers
    try:
        numbers = tuple(map(float, filter(None, written)))
        if all(n.lowest <= value <= n.highest for n, value in zip(wanted, numbers, strict=True)):
            return role, Prior(form, numbers)
    except ValueError:
        pass
    needs = " and ".join(f"a {n.name} from {n.lowest:g} to {n.highest:g}" for n in wanted)
    raise InputError(f'"{text}" cannot be used: a {form} prior takes {needs}.')
