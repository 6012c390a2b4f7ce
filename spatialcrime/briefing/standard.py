"""The briefing that needs no pins."""

from dataclasses import replace
from typing import cast

from spatialcrime.analyses.declaration import Kind
from spatialcrime.analyses.kinds import kind_named, make_view
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.question.selecting import name_selection
from spatialcrime.runner import Runner
from spatialcrime.views.sentences import crime_words
from spatialcrime.views.view import Recipe, View

_OPENING, _OF_A_CRIME, _STUDIES = (
    ("change", "compstat"),
    ("risk", "districts", "spots", "when"),
    ("factors", "commuting"),
)
MOST_DISTRICTS = 26


def standard_briefing(run: Runner, question: Question, each_crime: bool = False, studies: bool = False) -> Handout:
    """What changed, then where and when, then any `studies`. A part that the data do not support is left out.

    With `each_crime`, the chosen crimes have those parts one by one, and not added together.
    """
    question = name_selection(run.city, question)
    parts = [replace(question, crimes=(label,)) for label in question.crimes] if each_crime else [question]
    plan = [(kind, own) for kind in _OPENING for own in (parts if kind == "change" else [question])]
    plan += [(kind, own) for kinds in (_OF_A_CRIME, _STUDIES if studies else ()) for own in parts for kind in kinds]
    views, omissions, unmapped = [], [], []
    for kind, own in plan:
        title = cast(Kind, kind_named(kind)).title
        title += f": {crime_words(own.selection)}" if len(parts) > 1 and own is not question else ""
        try:
            views.append(replace(_part(run, own, kind), title=title))
        except SpatialCrimeError as error:
            omissions.append(f"“{title}” is left out. {error}")
            unmapped += [error] if kind == "risk" else []
    if len(unmapped) == len(parts):
        raise unmapped[0]
    return Handout(run.city, views, omissions)


def _part(run: Runner, question: Question, kind: str) -> View:
    if reason := _obstacle(run, question, kind):
        raise SpatialCrimeError(reason)
    options = {"layer": _short_layers(run.city)[0]} if kind == "compstat" else {}
    # PyMC would take many minutes over the spots.
    return make_view(run, Recipe(kind, question, options, FAST if kind == "spots" else run.engine))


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
