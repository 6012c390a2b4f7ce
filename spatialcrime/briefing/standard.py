"""The briefing that needs no pins."""

from spatialcrime.analyses.kinds import KINDS, make_view
from spatialcrime.briefing.handout import Handout
from spatialcrime.city.city import City
from spatialcrime.city.districts.layers import district_layers
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.question import Question
from spatialcrime.runner import Work
from spatialcrime.views.view import Recipe

_FURTHER = ("districts", "spots", "change", "compstat", "factors", "commuting")
MOST_DISTRICTS = 26


def standard_briefing(work: Work, question: Question) -> Handout:
    """It needs the risk map. Any other part that the data cannot support is left out, with the reason."""
    views, omissions = [make_view(work, Recipe("risk", question))], []
    question = views[0].recipe.question
    for kind in _FURTHER:
        try:
            if reason := _obstacle(work, question, kind):
                raise SpatialCrimeError(reason)
            options = {"layer": _short_layers(work.city)[0]} if kind == "compstat" else {}
            views.append(make_view(work, Recipe(kind, question, options)))
        except SpatialCrimeError as error:
            omissions.append(f"“{KINDS[kind].title}” is left out. {error}")
    return Handout(work.city, views, omissions)


def _short_layers(city: City) -> list[str]:
    return [name for name, districts in district_layers(city).items() if len(districts) <= MOST_DISTRICTS]


def _obstacle(work: Work, question: Question, kind: str) -> str:
    city, result = work.city, work.need(question).result
    if kind in ("districts", "compstat") and not district_layers(city):
        return "The city has no districts."
    if kind == "compstat" and not _short_layers(city):
        return f"It is long, with over {MOST_DISTRICTS} districts. It can be pinned from the Districts page."
    if kind == "factors" and not result.measures:
        return "The model has no factors."
    if kind == "commuting" and city.commuting is None:
        return "The city has no commuting data."
    return ""
