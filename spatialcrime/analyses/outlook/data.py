"""An outlook's question, worked out against a city: its history, its ground, and the part of it that is asked about."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import shapely

from spatialcrime.analyses.outlook.ground import Ground, grounds
from spatialcrime.analyses.outlook.model import SPELL_DAYS, Past
from spatialcrime.city.city import City, Span
from spatialcrime.city.districts.layers import layers_of
from spatialcrime.errors import FitError
from spatialcrime.memo import lately_remembered
from spatialcrime.question import crimes
from spatialcrime.question.history import History, history_until
from spatialcrime.question.places import Place, areas_in
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import name_selection
from spatialcrime.question.spells import Spells

FEWEST_SPELLS, FEWEST_INCIDENTS = 2, 10


def known_dates(city: City, question: Question) -> tuple[Selection, date, tuple[Span, ...]]:
    """The period's last covered day is today. All the record up to it is used, whenever the period begins."""
    selection = name_selection(city, question).selection
    crimes.check_by_day(city, selection, "An outlook needs")
    covered = crimes.chosen_spans(city, selection, None, question.end, all_by_default=True)
    return selection, covered[-1][1], covered


@dataclass(frozen=True, eq=False)
class OutlookData:
    selection: Selection
    today: date
    covered: tuple[Span, ...]
    history: History
    lessons: Past
    """To learn the weights on."""
    past: Past
    is_inside: np.ndarray
    """Whether each of the ground's places is in the district."""
    land: float
    counts: np.ndarray
    """By spell, the district's incidents that a place could hold."""

    @classmethod
    def of(cls, city: City, question: Question, place: Place) -> OutlookData:
        whole = _whole_city(city, *known_dates(city, question))
        if place.row is None:
            return whole
        ground, rows = whole.past.ground, whole.history.own
        is_inside = _inside(city, ground, place)
        if not ground.land[is_inside].any():
            raise FitError(f"{place.name} has no land of its own on the map, so it has no places to list.")
        land = ground.total_land * ground.land[is_inside].sum() / ground.land.sum()
        counts = whole.past.spells.count(rows[is_inside[ground.cells_of(rows)]])
        return replace(whole, is_inside=is_inside, land=land, counts=counts)


@lately_remembered
def _whole_city(city: City, selection: Selection, today: date, covered: tuple[Span, ...]) -> OutlookData:
    spells, history = Spells.until(today, SPELL_DAYS, covered), history_until(city, selection, today)
    if history.own["weight"].sum() < FEWEST_INCIDENTS:
        lack = (
            "is sensitive, so it is never ranked by block"
            if len(history.sensitive) > len(history.own)
            else f"has under {FEWEST_INCIDENTS} incidents with a place, too few for an outlook"
        )
        raise FitError(f"{selection} {lack}.")
    if spells.is_covered.sum() < FEWEST_SPELLS:
        raise FitError(
            f"An outlook takes {FEWEST_SPELLS * SPELL_DAYS // 7} weeks of record, and {selection} has fewer."
        )
    coarse, fine = grounds(city, history.has_points)
    history = history.located() if history.has_points else history
    lessons = Past(history, spells, coarse)
    past = lessons if fine is coarse else Past(history, spells, fine)
    return OutlookData(
        selection, today, covered, history, lessons, past, fine.land > 0, fine.total_land, spells.count(history.own)
    )


def _inside(city: City, ground: Ground, place: Place) -> np.ndarray:
    """By the district's outline if it has one, and else by its areas."""
    outline = layers_of(city)[str(place.layer)].districts.geometry[place.row]
    found = np.append(areas_in(city, place), False)[ground.area]
    if outline and ground.side:
        near = np.flatnonzero(city.areas.intersects(outline).to_numpy()[ground.area] & (ground.land > 0))
        shapely.prepare(outline := shapely.from_wkb(outline.wkb))
        found[:], found[near] = False, shapely.intersects_xy(outline, *ground.middles(near).T)
    return found
