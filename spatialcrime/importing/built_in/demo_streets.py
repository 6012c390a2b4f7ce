"""The fictional city's streets and river: a bent grid, closest downtown, whose avenues cross at the bridges."""

from itertools import product

import geopandas as gpd
import numpy as np
import shapely

from spatialcrime.city.city import HIGHWAY, LOCAL, MAJOR
from spatialcrime.importing.built_in.demo_map import BRIDGES, DOWNTOWN, PROJECTION, Geography

_TREES = (
    "Alder Aspen Beech Birch Cedar Cherry Chestnut Cypress Elm Hawthorn Hazel Hickory "
    "Juniper Laurel Linden Locust Maple Oak Pine Poplar Spruce Sycamore Walnut Willow"
)
_BRIDGE_ROADS = ("Mill Rd", "Market Ave", "Central Ave", "College Ave", "Harbor Rd")
EACH_SIDE, MAJOR_EVERY = 35, 7


def draw_streets(geography: Geography) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The streets and the water."""
    steps, along = np.arange(-EACH_SIDE, EACH_SIDE + 1), np.linspace(-11, 11, 60)
    offsets = 0.13 * steps + 0.0041 * steps * np.abs(steps)
    avenues = [f"{tree} {kind}" for kind, tree in product(("Rd", "Ave", "Dr"), _TREES.split())]
    rows = []
    for number, (step, offset) in enumerate(zip(steps, offsets, strict=True)):
        rank, bend = MAJOR if step % MAJOR_EVERY == 3 else LOCAL, 0.004 * step * np.sin(along / 2.5)
        rows.append((f"{_ordinal(number + 1)} St", rank, _line(along, DOWNTOWN[1] + offset + bend) & geography.banks))
        if np.abs(np.subtract(BRIDGES, DOWNTOWN[0] + offset)).min() > 0.08:
            rows.append((avenues[number], LOCAL, _line(DOWNTOWN[0] + offset + 0 * along, along) & geography.banks))
    whole = geography.banks | geography.river
    rows += [(name, MAJOR, _line([x, x], [-11, 11]) & whole) for name, x in zip(_BRIDGE_ROADS, BRIDGES, strict=True)]
    rows.append(("Crosstown Expy", HIGHWAY, _line(along, 4.3 - 0.035 * (along - 1) ** 2) & geography.banks))
    streets = gpd.GeoDataFrame(
        [row for row in rows if row[2].length], columns=["name", "rank", "geometry"], crs=PROJECTION
    )
    water = gpd.GeoDataFrame(geometry=shapely.get_parts(geography.river), crs=PROJECTION)
    return streets.to_crs("EPSG:4326"), water.to_crs("EPSG:4326")


def _line(east: np.ndarray | list[float], north: np.ndarray | list[float]) -> shapely.LineString:
    return shapely.LineString(np.column_stack([east, north]))


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
