"""The places to patrol: their shapes, names, expected counts, hours, and what their rank rests on."""

from dataclasses import dataclass
from datetime import date, timedelta

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.analyses.outlook.data import OutlookData
from spatialcrime.analyses.outlook.model import EVEN, SPELL_DAYS, Part, Past, density
from spatialcrime.analyses.outlook.totals import COVERAGE
from spatialcrime.analyses.when.week_hours import Peak, by_day_and_hour, peak_hours
from spatialcrime.city import street_names
from spatialcrime.city.city import City
from spatialcrime.city.locating import in_meters, meters_per_degree
from spatialcrime.engine.fit import Progress
from spatialcrime.engine.running import parallel_map
from spatialcrime.engine.seasonal import dispersion, negative_binomial_band, next_band
from spatialcrime.memo import lately_remembered
from spatialcrime.question.crimes import cautions
from spatialcrime.question.history import patrol_warnings
from spatialcrime.question.places import Place
from spatialcrime.question.question import Question, Selection
from spatialcrime.question.selecting import whole_filter
from spatialcrime.question.spells import Spells
from spatialcrime.runner import computation

YEAR_DAYS, HOURS_DAYS, HOURS_METERS = 364, 3 * 364, 150
# The lists that the weights give for this many earlier spells show how far off the top of a list tends to be.
CHECKED_SPELLS, PRIOR_INCIDENTS = 8, 20
SECOND_BASIS = 0.2
# In degrees, about 50 meters: how far outside a square the nearest cross street may be.
CROSS_STREET = 5e-4


@dataclass(frozen=True, eq=False)
class Listed:
    selection: Selection
    today: date
    places: gpd.GeoDataFrame
    """By rank: name, area, expected, lower, upper, latest, year, hours, basis, is_new and geometry."""
    land_share: float
    incident_share: float
    """Of the district's incidents that have a place."""
    side: float | None
    """Of a square, in meters. None if the places are whole areas."""
    peak: Peak | None
    """The whole district's."""
    weights: dict[Part, float]
    sensitive: int
    """In the last year."""
    warnings: list[str]


@computation("The outlook", Question.of_counts)
def list_places(
    city: City, question: Question, progress: Progress | None, place: Place, horizon: int, top: int, land: float | None
) -> Listed:
    data = OutlookData.of(city, question, place)
    past, ground, now = data.past, data.past.ground, len(data.past.spells)
    limits = (data.land, top) if land is None else (land * data.land, len(ground.land))

    weights, by_spell, bases = _forecasts(city, past, data.lessons)
    lists = {
        spell: (own, ground.ranked(density(ground, own, data.is_inside), *limits)) for spell, own in by_spell.items()
    }
    shares, chosen = lists.pop(now)
    (lift, inflation), earlier = _calibration(data, lists), ground.shapes(lists[max(lists)][1])
    shapes = gpd.GeoSeries(ground.shapes(chosen), crs=city.areas.crs)
    own_shares = lift * shares[chosen] / ground.total(shares, data.is_inside)
    own_shares /= max(own_shares.sum(), 1)
    expected = own_shares * _placed_total(data, horizon)
    places = gpd.GeoDataFrame(
        {
            "name": _names(city, data, shapes, ground.area[chosen]),
            "area": ground.area[chosen],
            **vars(negative_binomial_band(expected, 1 + (inflation - 1) * expected / expected.mean(), COVERAGE)),
            "latest": _latest(past, 1, chosen),
            "year": _latest(past, YEAR_DAYS // SPELL_DAYS, chosen),
            "hours": _hours(city, data, shapes, ground.area[chosen]),
            "basis": [
                _main_bases(own)
                for _, own in pd.DataFrame({name: own[chosen] for name, own in bases.items()}).iterrows()
            ],
            "is_new": ~shapes.index.isin(
                shapely.STRtree(shapely.buffer(earlier, -1e-6)).query(shapes, "intersects")[0]
            ),
        },
        geometry=shapes,
    )
    rows = _since(data.history.own, data.today, YEAR_DAYS)
    inside = rows[data.is_inside[ground.cells_of(rows)] | (place.row is None)]
    return Listed(
        selection=data.selection,
        today=data.today,
        places=places,
        land_share=ground.land[chosen].sum() / data.land,
        incident_share=own_shares.sum(),
        side=ground.side,
        peak=peak_hours(by_day_and_hour(inside), whole_filter(city, data.selection)),
        weights=weights,
        sensitive=max(int(_since(data.history.sensitive, data.today, YEAR_DAYS)["weight"].sum()), 0),
        warnings=[*patrol_warnings(city, data.selection), *cautions(city, data.selection)],
    )


@lately_remembered
def _forecasts(
    city: City, past: Past, lessons: Past
) -> tuple[dict[Part, float], dict[int, np.ndarray], dict[str, np.ndarray]]:
    """Today's weights, and the shares that they give: by spell, the next one last, and for that one by basis."""
    weights = lessons.weights(now := len(past.spells))
    spells = [*np.flatnonzero(past.spells.is_covered)[1:][-CHECKED_SPELLS:].tolist(), now]
    shares = parallel_map(lambda spell, _: past.shares(spell, weights), spells, None)
    known = {part: weight for part, weight in weights.items() if part.crime != EVEN}
    bases = {
        basis: past.shares(now, {part: weight for part, weight in known.items() if part.basis == basis})
        for basis in dict.fromkeys(part.basis for part in known)
    }
    return weights, dict(zip(spells, shares, strict=True)), bases


def _calibration(data: OutlookData, lists: dict[int, tuple[np.ndarray, np.ndarray]]) -> tuple[float, float]:
    """How many times their shares the listed places went on to have, and the variance as a multiple of Poisson's.

    One set of weights serves every place, and blurs the few whose own record is plain.
    """
    past, pairs = data.past, []
    for spell, (shares, chosen) in lists.items():
        counts = past.own.between(spell, spell + 1)
        pairs.append([past.ground.by_place(counts)[chosen], shares[chosen] * counts.sum()])
    happened, expected = np.hstack(pairs)
    lift = float((happened.sum() + PRIOR_INCIDENTS) / (expected.sum() + PRIOR_INCIDENTS))
    return lift, dispersion(happened[expected > 0], lift * expected[expected > 0])


def _main_bases(shares: pd.Series) -> str:
    leading = shares.nlargest(2)
    return ", ".join(leading.index[(leading >= SECOND_BASIS * shares.sum()) | (leading == leading.max())]).capitalize()


def _since(rows: pd.DataFrame, today: date, days: int) -> pd.DataFrame:
    return rows[rows["time"] >= pd.Timestamp(today - timedelta(days - 1))]


def _latest(past: Past, spells: int, chosen: np.ndarray) -> pd.Series:
    """Each place's count in so many of the last spells. It is unknown if the record lacks any of them."""
    now = len(past.spells)
    counts = past.ground.by_place(past.own.between(now - spells, now))[chosen].astype(int)
    return pd.Series(counts if past.spells.is_covered[-spells:].sum() == spells else None, range(len(chosen)), "Int64")


def _placed_total(data: OutlookData, horizon: int) -> float:
    """The district's expected count, less the share that is sensitive or has no place."""
    spells, rows = Spells.until(data.today, horizon, data.covered), data.history.own
    inside = rows[data.is_inside[data.past.ground.cells_of(rows)]]
    return float(next_band(np.column_stack([spells.count(rows), spells.count(inside)]), horizon, COVERAGE).expected[1])


def _members(
    data: OutlookData, rows: pd.DataFrame, shapes: gpd.GeoSeries, areas: np.ndarray, meters: float
) -> pd.DataFrame:
    """The rows in or near each place, with the place for their area."""
    if not data.history.has_points:
        return (
            rows.merge(pd.DataFrame({"area": areas, "place": shapes.index}))
            .drop(columns="area")
            .rename(columns={"place": "area"})
        )
    latitude = shapes.total_bounds[1]
    boxes = shapely.bounds(in_meters(shapes.to_numpy(), latitude)) + meters * np.array([-1, -1, 1, 1])
    x, y = (rows[["longitude", "latitude"]].to_numpy() * meters_per_degree(latitude)).T
    order = np.argsort(x)
    strips = (order[slice(*np.searchsorted(x, box[::2], sorter=order))] for box in boxes)
    found = [strip[(y[strip] >= box[1]) & (y[strip] < box[3])] for strip, box in zip(strips, boxes, strict=True)]
    return rows.iloc[np.concatenate(found)].assign(area=np.repeat(shapes.index, list(map(len, found))))


def _hours(city: City, data: OutlookData, shapes: gpd.GeoSeries, areas: np.ndarray) -> list[Peak | None]:
    """From each place and its surroundings, over three years, since a block alone has too few."""
    rows = _members(data, _since(data.history.own, data.today, HOURS_DAYS), shapes, areas, HOURS_METERS)
    only, by_place = whole_filter(city, data.selection), dict(list(rows.groupby("area")))
    return [peak_hours(by_day_and_hour(by_place[place]), only) if place in by_place else None for place in shapes.index]


def _names(city: City, data: OutlookData, shapes: gpd.GeoSeries, areas: np.ndarray) -> pd.Series:
    labels = pd.Series(city.areas["label"].to_numpy()[areas], dtype=str)
    if not data.history.has_points:
        return labels
    rows = _members(data, data.history.own, shapes, areas, 0)
    numbers = "no. " + (labels.index + 1).astype(str).to_series(index=labels.index)
    if city.streets is not None:
        found = street_names.along_streets(
            city.streets,
            gpd.GeoSeries(shapely.buffer(shapes.to_numpy(), CROSS_STREET, quad_segs=1)),
            rows[["longitude", "latitude"]].to_numpy(),
        )
    else:
        found = street_names.from_addresses(rows if "street" in rows else rows.assign(street=""))
    names = street_names.distinct_names(found, numbers)
    return names.mask(names == numbers, "In " + labels + " (" + numbers + ")")
