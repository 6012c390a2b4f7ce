"""The briefing that needs no pins."""

from dataclasses import replace
from datetime import date
from typing import cast

from spatialcrime.analyses.declaration import Kind
from spatialcrime.analyses.initiatives import saved
from spatialcrime.analyses.initiatives.view import question_of
from spatialcrime.analyses.kinds import kind_named, last_day, make_view
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.views.sentences import crime_words
from spatialcrime.views.view import Recipe

_OF_A_CRIME, _STUDIES = ("risk", "districts", "spots", "when", "outlook"), ("factors", "commuting")
MOST_DISTRICTS = 26


def standard_briefing(run: Runner, question: Question, each_crime: bool = False, studies: bool = False) -> Handout:
    """What changed; where, when and where next; the initiatives; any `studies`. What the data lack is left out.

    With `each_crime`, the chosen crimes have those parts one by one, and not added together.
    """
    question = name_selection(run.city, question)
    parts = [replace(question, crimes=(label,)) for label in question.crimes] if each_crime else [question]
    today = question.end or last_day(run.city, question.crimes) or date.today()
    plan = [
        *(Recipe("change", own) for own in parts),
        Recipe("compstat", question, {"layer": next(iter(_short_layers(run.city)), None)}),
        *(Recipe(kind, own) for own in parts for kind in _OF_A_CRIME),
        *(
            Recipe("initiative", replace(question_of(run.city, own), end=question.end), {"initiative": own.to_plain()})
            for own in saved.current(run.city, question.crimes, today)
        ),
        *(Recipe(kind, own) for own in parts for kind in _STUDIES if studies),
    ]
    views, omissions, unmapped = [], [], []
    for recipe in plan:
        title = cast(Kind, kind_named(recipe.kind)).title
        title += f": {crime_words(recipe.question.selection)}" if len(parts) > 1 and recipe.question in parts else ""
        try:
            if reason := _obstacle(run, recipe.question, recipe.kind):
                raise SpatialCrimeError(reason)
            # PyMC would take many minutes over the spots.
            engine = FAST if recipe.kind == "spots" else run.engine
            views.append(replace(make_view(run, replace(recipe, engine=engine)), title=title))
        except SpatialCrimeError as error:
            omissions.append(f"“{title}” is left out. {error}")
            unmapped += [error] if recipe.kind == "risk" else []
    if len(unmapped) == len(parts):
        raise unmapped[0]
    return Handout(run.city, views, omissions)


def _short_layers(city: City) -> list[str]:
    return [name for name, districts in district_layers(city).items() if len(districts) <= MOST_DISTRICTS]


def _obstacle(run: Runner, question: Question, kind: str) -> str:
    city = run.city
    if kind in ("districts", "compstat") and not district_layers(city):
        return "The city has no districts."
    if kind == "compstat" and not _short_layers(city):
        return f"It is long, with over {MOST_DISTRICTS} districts. It can be pinned from the Districts page."
    if kind == "factors" and not run.fit(question).result.measures:
        return "The model has no factors."
    if kind == "commuting" and city.commuting is None:
        return "The city has no commuting data."
    return ""
