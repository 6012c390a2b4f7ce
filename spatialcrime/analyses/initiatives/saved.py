"""The saved initiatives that belong in a briefing, or on a district's page."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

import shapely

from spatialcrime.analyses.initiatives.evaluation import evaluate
from spatialcrime.analyses.initiatives.view import question_of
from spatialcrime.analyses.initiatives.wording import headline
from spatialcrime.city import initiatives
from spatialcrime.city.choices import name_crimes, types_in
from spatialcrime.city.city import City
from spatialcrime.city.initiatives import Initiative
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.question.places import Place, areas_in
from spatialcrime.runner import Runner

NEWS_DAYS, MOST_LINES = 180, 2


def current(city: City, crimes: tuple[str, ...], today: date) -> list[Initiative]:
    """Those that are aimed at any of these crimes and ran or will run within half a year, the latest first."""
    found = []
    for own in initiatives.stored(city.name).values():
        # The city may no longer know its crimes.
        with suppress(SpatialCrimeError):
            is_aimed = types_in(city, name_crimes(city, own.crimes)) & types_in(city, crimes)
            is_news = max(own.start - today, today - (own.end or today)).days <= NEWS_DAYS
            found += [own] if is_aimed and is_news else []
    return sorted(found, key=lambda own: own.start, reverse=True)


def headlines(run: Runner, crimes: tuple[str, ...], place: Place, today: date) -> list[str]:
    """Of the current ones that have a place there."""
    areas, lines = run.city.areas.geometry.to_numpy()[areas_in(run.city, place)], list[str]()
    for own in current(run.city, crimes, today):
        middles = shapely.multipoints(shapely.point_on_surface(shapely.from_wkt(own.shapes)))
        with suppress(SpatialCrimeError):
            if len(lines) < MOST_LINES and shapely.intersects(areas, middles).any():
                question = replace(question_of(run.city, own), end=today)
                lines.append(f"Initiative: {headline(run.need(evaluate(question, own)), own)}")
    return lines
