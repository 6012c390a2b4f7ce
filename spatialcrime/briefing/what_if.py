"""A pinned view at another commuting cutoff."""

from dataclasses import replace

from spatialcrime.analyses.kinds import make_view
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe, View


def what_if(run: Runner, view: View, cutoff: int | None) -> View:
    """The view at another cutoff, or at None for borders alone."""
    question, options = view.recipe.question, view.recipe.options
    ties = replace(Neighbors.parse(question.neighbors), rule="commuting", cutoff=cutoff)
    question = replace(question, neighbors=str(Neighbors() if cutoff is None else ties))
    other = make_view(run, Recipe(view.recipe.kind, question, options, bounds=view.recipe.bounds))
    return replace(other, title=view.title, note=f"As briefed: {view.headline}")
