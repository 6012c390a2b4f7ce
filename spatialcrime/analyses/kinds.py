"""Making a view of any analysis from its recipe."""

from contextlib import suppress
from dataclasses import fields, replace
from datetime import date

from spatialcrime.analyses.declaration import Kind
from spatialcrime.analyses.registry import ANALYSES
from spatialcrime.city.choices import crime_choices, name_crimes, types_in
from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.views.disclosure import Disclosure
from spatialcrime.views.view import Recipe, View, Words, boundaries_of


def kind_named(key: str) -> Kind | None:
    """None for a pin of a newer release."""
    return next((kinds[key] for entry in ANALYSES.values() if key in (kinds := entry.load().kinds)), None)


def make_view(run: Runner, recipe: Recipe) -> View:
    if (kind := kind_named(recipe.kind)) is None:
        raise InputError("This view was made by a newer spatialcrime. Upgrade to refresh it.")
    city, run = run.city, run.using(recipe.engine)
    recipe = replace(recipe, question=name_selection(city, recipe.question))
    content = kind.content(run, recipe.question, **recipe.options)
    content = replace(content, footnotes=[*content.captions, *content.footnotes])
    return View(
        **{field.name: getattr(content, field.name) for field in fields(Words)},
        maps=content.maps(),
        charts=content.charts(),
        recipe=recipe,
        title=content.title or kind.title,
        made=date.today(),
        simulated=city.simulated,
        boundaries=boundaries_of(city),
        fingerprint=city.fingerprint,
        last_day=last_day(city, recipe.question.crimes),
        disclosure=Disclosure.of(city, counted_types(city, recipe)),
        unfinished=run.unfinished,
    ).zoomed(recipe.bounds)


def last_day(city: City, crimes: tuple[str, ...]) -> date | None:
    types = types_in(city, tuple(label for label in crimes if label in crime_choices(city)))
    return max((last for name in types for _, last in city.crime_types[name].spans), default=None)


def counted_types(city: City, recipe: Recipe) -> frozenset[str]:
    """Every type, if the city no longer knows its crimes."""
    with suppress(InputError):
        if (kind := kind_named(recipe.kind)) and not kind.counts_every_type:
            return types_in(city, name_crimes(city, recipe.question.crimes))
    return frozenset(city.crime_types)
