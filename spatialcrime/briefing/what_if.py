"""A pinned view at another commuting cutoff."""

from dataclasses import replace

from spatialcrime.analyses.kinds import make_view
from spatialcrime.analyses.risk.view import SPOTS
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe, View


def what_if(run: Runner, view: View, cutoff: int | None) -> View:
    """The view at another cutoff, or at None for borders alone. A risk map keeps its spots, which are slow to fit."""
    question, options = view.recipe.question, view.recipe.options
    ties = replace(Neighbors.parse(question.neighbors), rule="commuting", cutoff=cutoff)
    question = replace(question, neighbors=str(Neighbors() if cutoff is None else ties))
    has_spots = options.get("overlay") == SPOTS
    other = make_view(run, Recipe(view.recipe.kind, question, {**options, "overlay": ""} if has_spots else options))
    if has_spots and other.fingerprint == view.fingerprint:
        other = replace(other, maps={"": other.map | {"overlays": view.map["overlays"]}})
    return replace(other, title=view.title, note=f"As briefed: {view.headline}")
