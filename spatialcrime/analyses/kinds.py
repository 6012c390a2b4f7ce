"""The kinds of view, and making one from its recipe."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from spatialcrime.analyses.backtest.view import backtest
from spatialcrime.analyses.commuting import views
from spatialcrime.analyses.compare.views import models, side_by_side
from spatialcrime.analyses.districts.compstat_view import compstat_sheet
from spatialcrime.analyses.districts.risk_view import districts
from spatialcrime.analyses.factors.views import factors, heat, local
from spatialcrime.analyses.mobility.views import explanation, flows, prediction
from spatialcrime.analyses.recent.view import change
from spatialcrime.analyses.risk.view import SPOTS, risk
from spatialcrime.analyses.screen.view import screen
from spatialcrime.analyses.spots.views import spots, trend
from spatialcrime.city.choices import crime_choices, name_crimes, types_in
from spatialcrime.city.city import City
from spatialcrime.city.neighbors import Neighbors
from spatialcrime.errors import InputError
from spatialcrime.runner import Work
from spatialcrime.views.disclosure import Disclosure
from spatialcrime.views.view import Content, Recipe, View, boundaries_of


@dataclass(frozen=True)
class Kind:
    title: str
    content: Callable[..., Content]
    has_slider: bool = False
    """Whether a presentation offers the commuting cutoff."""
    needs_ties: bool = False
    counts_every_type: bool = False


# The keys are stored in pins.
KINDS = {
    "risk": Kind("Where it is high", risk, has_slider=True),
    "factors": Kind("What goes with it", factors, has_slider=True),
    "local": Kind("Where a factor matters most", local),
    "heat": Kind("Where the incidents are", heat),
    "spots": Kind("Hot and cold spots", spots, has_slider=True),
    "trend": Kind("Level and trend", trend, has_slider=True),
    "change": Kind("What changed lately", change),
    "backtest": Kind("Does the map work?", backtest),
    "screen": Kind("Every measure in turn, over time", screen),
    "commuting": Kind("Do commuting ties help?", views.commuting, has_slider=True, needs_ties=True),
    "cutoffs": Kind("Does the cutoff matter?", views.cutoffs),
    "models": Kind("Which model to trust", models),
    "side": Kind("Models side by side", side_by_side),
    "districts": Kind("How each district stands", districts, has_slider=True),
    "compstat": Kind("CompStat sheet", compstat_sheet, counts_every_type=True),
    "flows": Kind("Where people move", flows),
    "mobility": Kind("Does movement explain crime?", explanation, counts_every_type=True),
    "prediction": Kind("Does movement predict crime?", prediction),
}


def make_view(work: Work, recipe: Recipe) -> View:
    if recipe.kind not in KINDS:
        raise InputError("This view was made by a newer spatialcrime. Upgrade to refresh it.")
    city, kind = work.city, KINDS[recipe.kind]
    crimes = name_crimes(city, recipe.question.crimes)
    recipe = replace(recipe, question=replace(recipe.question, city=city.name, crimes=crimes))
    content = kind.content(work, recipe.question, **recipe.options)
    return View(
        **vars(content),
        recipe=recipe,
        title=kind.title,
        made=date.today(),
        simulated=city.simulated,
        boundaries=boundaries_of(city),
        fingerprint=city.fingerprint,
        last_day=last_day(city, crimes),
        disclosure=Disclosure.of(city, counted_types(city, recipe)),
        unfinished=work.unfinished,
    )


def what_if(work: Work, view: View, cutoff: int | None) -> View:
    """At another commuting cutoff, or None for borders alone. A risk map keeps its hot spots, which are slow to fit."""
    question, options = view.recipe.question, view.recipe.options
    ties = replace(Neighbors.parse(question.neighbors), rule="commuting", cutoff=cutoff)
    question = replace(question, neighbors=str(Neighbors() if cutoff is None else ties))
    has_spots = options.get("overlay") == SPOTS
    other = make_view(work, Recipe(view.recipe.kind, question, {**options, "overlay": ""} if has_spots else options))
    if has_spots and other.fingerprint == view.fingerprint:
        other = replace(other, maps={"": other.map | {"overlays": view.map["overlays"]}})
    return replace(other, title=view.title, note=f"As briefed: {view.headline}")


def last_day(city: City, crimes: tuple[str, ...]) -> date | None:
    types = types_in(city, tuple(label for label in crimes if label in crime_choices(city)))
    return max((last for name in types for _, last in city.crime_types[name].spans), default=None)


def counted_types(city: City, recipe: Recipe) -> frozenset[str]:
    """Every type, if the city no longer knows its crimes."""
    with suppress(InputError, KeyError):
        if not KINDS[recipe.kind].counts_every_type:
            return types_in(city, name_crimes(city, recipe.question.crimes))
    return frozenset(city.crime_types)
