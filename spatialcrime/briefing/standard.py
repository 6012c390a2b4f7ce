"""The briefing that needs no pins."""

from typing import cast

from spatialcrime.analyses.declaration import Kind
from spatialcrime.analyses.kinds import kind_named, make_view
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.engine.fit import FAST
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.runner import Runner
from spatialcrime.views.view import Recipe

_FURTHER = ("districts", "spots", "change", "compstat", "factors", "commuting")
MOST_DISTRICTS = 26


def standard_briefing(run: Runner, question: Question) -> Handout:
    """The risk map and every further part that the data support. The others are left out, with the reason."""
    views, omissions = [make_view(run, Recipe("risk", question, engine=run.engine))], []
    question = views[0].recipe.question
    for kind in _FURTHER:
        try:
            if reason := _obstacle(run, question, kind):
                raise SpatialCrimeError(reason)
            options = {"layer": _short_layers(run.city)[0]} if kind == "compstat" else {}
            # PyMC would take many minutes over the spots.
            views.append(make_view(run, Recipe(kind, question, options, FAST if kind == "spots" else run.engine)))
        except SpatialCrimeError as error:
            omissions.append(f"“{cast(Kind, kind_named(kind)).title}” is left out. {error}")
    return Handout(run.city, views, omissions)


def _short_layers(city: City) -> list[str]:
    return [name for name, districts in district_layers(city).items() if len(districts) <= MOST_DISTRICTS]


def _obstacle(run: Runner, question: Question, kind: str) -> str:
    city, result = run.city, run.fit(question).result
    if kind in ("districts", "compstat") and not district_layers(city):
        return "The city has no districts."
    if kind == "compstat" and not _short_layers(city):
        return f"It is long, with over {MOST_DISTRICTS} districts. It can be pinned from the Districts page."
    if kind == "factors" and not result.measures:
        return "The model has no factors."
    if kind == "commuting" and city.commuting is None:
        return "The city has no commuting data."
    return ""
