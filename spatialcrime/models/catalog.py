"""The models on offer. An entry here reaches both engines, the sidebar and the command line."""

from collections.abc import Callable
from dataclasses import dataclass

from spatialcrime.models.terms import Term, independent, intrinsic_car, leroux_car
from spatialcrime.neighbors.graph import Graph


@dataclass(frozen=True)
class Declaration:
    name: str
    use_when: str
    terms: Callable[[Graph], tuple[Term, ...]]
    family: str = "poisson"
    """What `auto` means. Without an effect per area, Poisson intervals are far too narrow."""
    uses_neighbors: bool = True


MODELS = {
    "leroux": Declaration(
        "Leroux",
        "The usual choice: it learns from the data how much neighbors resemble each other.",
        lambda graph: (leroux_car(graph, "tau2"),),
    ),
    "bym": Declaration(
        "BYM",
        "Splits each area's risk into a part shared with its neighbors and a part of its own.",
        lambda graph: (intrinsic_car(graph, "tau2"), independent(graph.size, "sigma2")),
    ),
    "glm": Declaration(
        "Plain regression (GLM)",
        "A baseline that uses the covariates alone and ignores neighbors.",
        lambda graph: (),
        family="negbin",
        uses_neighbors=False,
    ),
}
