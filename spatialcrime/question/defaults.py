"""Checking a question against a city, and filling in its defaults."""

from dataclasses import replace

from spatialcrime.city.city import City
from spatialcrime.city.neighbors import LEARNED, Neighbors
from spatialcrime.engine.kernels import Kernel
from spatialcrime.engine.models.catalog import GWPR, MODELS, Declaration
from spatialcrime.engine.models.over_time import GROWTH_MODELS
from spatialcrime.engine.models.priors import parse_priors, spell_priors
from spatialcrime.errors import InputError
from spatialcrime.question.covariates import default_covariates, name_measure
from spatialcrime.question.exposure import name_exposure
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.text import listed

AUTO = "auto"
WIDEST_BANDWIDTH = 1e7


def resolve_defaults(city: City, question: Question) -> Question:
    """The question with names in the city's spelling and defaults filled in, the period aside."""
    declaration, neighbors = declaration_of(question.model), Neighbors.parse(question.neighbors)
    if question.family not in (AUTO, *declaration.families):
        raise InputError(
            f'There is no family "{question.family}" for the {question.model} model. '
            f"Choose from: {listed([AUTO, *declaration.families])}."
        )
    if neighbors.weight == LEARNED and not declaration.learns_tie_weight:
        able = " or ".join(key for key, other in MODELS.items() if other.learns_tie_weight)
        raise InputError(f"The {question.model} model cannot learn a weight for commuting ties. Use {able}.")
    if question.growth not in GROWTH_MODELS:
        raise InputError(f'There is no kind of growth "{question.growth}". Choose from: {listed(GROWTH_MODELS)}.')
    _check_window(question)
    chosen = default_covariates(city) if question.covariates is None else question.covariates
    return replace(
        name_selection(city, question),
        neighbors=str(neighbors),
        covariates=tuple(name_measure(city, name) for name in chosen),
        exposure=name_exposure(city, question.exposure),
        family=family_of(question),
        priors=spell_priors(parse_priors(question.priors)),
    )


def declaration_of(model: str) -> Declaration:
    if model not in MODELS:
        raise InputError(f'There is no model "{model}". Choose from: {listed(MODELS, len(MODELS))}.')
    return MODELS[model]


def family_of(question: Question) -> str:
    return declaration_of(question.model).families[0] if question.family == AUTO else question.family


def with_model(question: Question, model: str, neighbors: Neighbors, family: str = AUTO) -> Question:
    """The same counts, covariates and priors under another model, spelled as the sidebar would spell it."""
    plain, declaration = Question(question.city), declaration_of(model)
    if neighbors.weight == LEARNED and not declaration.learns_tie_weight:
        neighbors = replace(neighbors, weight=Neighbors().weight)
    window = question if declaration.has_kernel else plain
    return replace(
        question,
        model=model,
        neighbors=str(neighbors) if declaration.uses_neighbors else plain.neighbors,
        family=family if family in declaration.families[1:] else AUTO,
        kernel=window.kernel,
        bandwidth=window.bandwidth,
    )


def _check_window(question: Question) -> None:
    kernel, plain = Kernel.parse(question.kernel), Question(question.city)
    if not MODELS[question.model].has_kernel and (question.kernel, question.bandwidth) != (
        plain.kernel,
        plain.bandwidth,
    ):
        raise InputError(f"Only the {GWPR} model has a kernel and a bandwidth.")
    if (bandwidth := question.bandwidth) is not None:
        if not 1 <= bandwidth <= WIDEST_BANDWIDTH:
            raise InputError(f"The bandwidth must be from 1 to {WIDEST_BANDWIDTH:,.0f}.")
        if kernel.adaptive and bandwidth % 1:
            raise InputError("An adaptive kernel’s bandwidth is a whole number of areas.")
