"""Names for places, from their main streets: "Alabama Ave SE & Stanton Rd"."""

import re
from collections.abc import Iterable
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialcrime.city.city import HIGHWAY, LOCAL, MAJOR, UNPLACED, City
from spatialcrime.city.locating import in_meters, meters_per_degree

# A designation that is only a code. Beats and neighborhoods keep the names that they have.
_CODED = r"(?i)(.*, )?((census )?tract \S+|block group \S+|area \S+|hexagon \d+|[\d.-]+)( \(.*\))?"
_WEIGHTS = {HIGHWAY: 0.3, MAJOR: 2.0, LOCAL: 1.0}
# A route's number is often a second name for a street that people know by its first.
ROUTE, _ROUTE_WEIGHT = r"(?i)\b(hwy|highway|rte|route|interstate|i)[- ]+\d", 0.1
_BYPASS = r"(?i)\b(pkwy|fwy|expy|tunl|brg)\b"
_QUADRANT = r" [NS][EW]$"
# Borders run along streets, and two maps never draw one in quite the same place.
NEAR_METERS, MEETING_METERS = 15, 3
MOST_STREETS, FEW_POINTS, MOST_POINTS = 6, 5, 100_000


def with_street_names(city: City, afresh: bool = False) -> City:
    """Names the areas that have only a code. A name stays, so that it means the same next week, unless `afresh`."""
    areas = city.areas
    labels = areas["designation"] if afresh else areas["label"].mask(_has_lost_street(city), areas["designation"])
    is_open = (labels == areas["designation"]) & (areas["designation"].str.fullmatch(_CODED) | city.simulated)
    if city.streets is not None:
        found = along_streets(city.streets, areas.geometry[is_open], _points(city))
    elif (rows := city.incidents) is not None and "street" in rows:
        found = from_addresses(rows[np.append(is_open, False)[rows["area"]] & (rows["area"] != UNPLACED)])
    else:
        return city
    return replace(city, areas=areas.assign(label=distinct_names(found, labels, taken=labels[~is_open])))


def _has_lost_street(city: City) -> np.ndarray:
    """Whether a name from addresses has a street that no record of its area has now, as when one turns sensitive."""
    if city.streets is not None or (rows := city.incidents) is None or "street" not in rows:
        return np.zeros(len(city.areas), bool)
    known = set(rows[["area", "street"]].drop_duplicates().itertuples(index=False, name=None))
    names = (
        label.removesuffix(f" ({own})").split(" / ") for label, own in city.areas[["label", "designation"]].to_numpy()
    )
    # The second street's quadrant is left off where it is the first's.
    return np.array(
        [
            any({(area, street), (area, street + own[0][-3:])}.isdisjoint(known) for street in own)
            for area, own in enumerate(names)
        ]
    )


def _points(city: City) -> np.ndarray:
    """Of some incidents. Sensitive ones have none."""
    points = (
        np.empty((0, 2)) if city.incidents is None else city.incidents[["longitude", "latitude"]].dropna().to_numpy()
    )
    return points[:: 1 + len(points) // MOST_POINTS]


def along_streets(streets: gpd.GeoDataFrame, shapes: gpd.GeoSeries, points: np.ndarray) -> pd.DataFrame:
    """Candidates for `distinct_names`, from the streets that run in or beside each shape.

    A street counts by its length and rank, and as much again by its share of the `points`, so that the roads of a
    park or a plant do not name the homes beside it.
    """
    named, latitude = streets[streets["name"] != ""], streets.total_bounds[1]
    lines, outlines = (in_meters(side.to_numpy(), latitude) for side in (named.geometry, shapes))
    outlines = shapely.buffer(shapely.simplify(outlines, MEETING_METERS), NEAR_METERS, quad_segs=2)
    parts, owner = shapely.get_parts(lines, return_index=True)
    place, part = shapely.STRtree(parts).query(outlines, "intersects")
    weights = (
        named["rank"]
        .mask(named["name"].str.count(_BYPASS) > 0, HIGHWAY)
        .map(_WEIGHTS)
        .mask(named["name"].str.count(ROUTE) > 0, _ROUTE_WEIGHT)
        .to_numpy()
    )
    inside = shapely.intersection(parts[part], outlines[place])
    pieces = pd.DataFrame(
        {
            "place": shapes.index[place],
            "street": named["name"].to_numpy()[owner[part]],
            "score": shapely.length(inside) * weights[owner[part]],
        }
    )
    grouped = pieces.groupby(["place", "street"], as_index=False)
    scores, group = grouped["score"].sum(), grouped.ngroup().to_numpy()
    order = np.argsort(group, kind="stable")
    scores["lines"] = shapely.geometrycollections(inside[order], indices=group[order]) if len(order) else None
    spots = shapely.STRtree(shapely.points(points * meters_per_degree(latitude)))
    near = spots.query(inside, "dwithin", NEAR_METERS)[0]
    shares = pd.DataFrame({"length": scores["score"], "points": np.bincount(group[near], minlength=len(scores))})
    shares /= shares.groupby(scores["place"]).transform("sum") + np.array([1, FEW_POINTS])
    # Points along a street with two names go to the one that people use.
    pairs = _pairs(scores.assign(score=shares["length"] + shares["points"] * (scores["street"].str.count(ROUTE) == 0)))
    lines, others = (pairs[side].to_numpy() for side in ("lines", "lines_other"))
    return pairs.assign(meets=shapely.dwithin(lines, others, MEETING_METERS))


def from_addresses(rows: pd.DataFrame) -> pd.DataFrame:
    """The same from incidents' area and street. Sensitive ones have no street."""
    counts = rows[rows["street"] != ""].groupby(["area", "street"], observed=True).size()
    scores = counts.rename_axis(["place", "street"]).reset_index(name="score").astype({"street": str})
    return _pairs(scores).assign(meets=False)


def distinct_names(candidates: pd.DataFrame, fallbacks: pd.Series, taken: Iterable[str] = ()) -> pd.Series:
    """Each place's best name that no other has. Two streets are joined by "&" only if they are known to meet."""
    ranked = candidates.assign(is_pair=candidates["street"] != candidates["street_other"])
    ranked = ranked.assign(total=ranked["score"] + ranked["score_other"]).sort_values(
        ["is_pair", "meets", "total"], ascending=False, kind="stable"
    )
    used, names, best = {_key(name) for name in taken}, dict[object, str](), dict[object, str]()
    for place, street, other, meets in ranked[["place", "street", "street_other", "meets"]].to_numpy():
        if place not in names:
            name = _joined(street, other, meets)
            best.setdefault(place, name)
            if _key(name) not in used:
                used.add(_key(name))
                names[place] = name
    repeats = {place: f"{name} ({fallbacks[place]})" for place, name in best.items() if place not in names}
    return pd.Series(names | repeats, dtype=str).reindex(fallbacks.index).fillna(fallbacks)


def _pairs(scores: pd.DataFrame) -> pd.DataFrame:
    """Of each place's leading streets, the stronger one first. A street with itself stands for its name alone."""
    leading = scores.sort_values(["score", "street"], ascending=[False, True]).groupby("place").head(MOST_STREETS)
    # One street has several names where it crosses from one quarter of the city into another.
    stems = leading["street"].str.replace(rf"{_QUADRANT}|^[NSEW] (?=\S+ )", "", regex=True)
    leading = leading[~leading.assign(stem=stems).duplicated(["place", "stem"])]
    leading = leading.assign(order=leading.groupby("place").cumcount())
    return leading.merge(leading, on="place", suffixes=("", "_other")).query("order <= order_other")


def _joined(street: str, other: str, meets: bool) -> str:
    if street == other:
        return street
    quadrant = re.search(_QUADRANT, street)
    return f"{street} {'&' if meets else '/'} {other.removesuffix(quadrant[0] if quadrant else '')}"


def _key(name: str) -> frozenset[str]:
    """The same for either order of two streets."""
    return frozenset(re.split(r" [&/] | (?=[NS][EW]\b)", name))
