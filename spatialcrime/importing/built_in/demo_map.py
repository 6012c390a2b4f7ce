"""The fictional city's geography: blocks that shrink toward downtown, on both banks of a river."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

AREAS = 600
DOWNTOWN = np.array([0.6, 1.3])
# In the open ocean, so that nobody takes it for a real place.
PROJECTION = "+proj=aeqd +lat_0=38 +lon_0=-45 +units=km"
BRIDGES = (-5.2, -1.6, 0.3, 1.5, 5.4)
DISTRICTS = {
    "Downtown": (0.6, 1.3),
    "Old Market": (-2.4, 1.9),
    "University": (3.6, 3.2),
    "North Hill": (0.0, 5.2),
    "Westgate": (-6.2, 1.8),
    "Foundry": (6.6, 1.6),
    "Orchard Park": (-4.0, 5.0),
    "South Bank": (0.4, -2.0),
    "Docklands": (5.0, -2.4),
    "Millbrook": (-4.6, -3.2),
    "Fairview": (0.4, -5.2),
}


@dataclass(frozen=True)
class Geography:
    shapes: gpd.GeoSeries
    """In kilometers."""
    centers: np.ndarray
    district: np.ndarray
    banks: shapely.Geometry
    river: shapely.Geometry


def draw_geography(random: np.random.Generator) -> Geography:
    angle = np.linspace(0, 2 * np.pi, 28, endpoint=False)
    radius = 1 + 0.07 * np.sin(3 * angle + 1) + 0.05 * np.cos(5 * angle) + random.normal(0, 0.025, len(angle))
    outline = shapely.Polygon(np.column_stack([8.2 * radius * np.cos(angle), 7.4 * radius * np.sin(angle)]))
    east = np.linspace(-11, 11, 90)
    river = shapely.LineString(np.column_stack([east, 0.75 * np.sin(east / 1.9 + 2.6) + 0.08 * east - 0.5])).buffer(
        0.17
    )
    # Areas meet across the river only at its bridges.
    bridges = shapely.union_all([shapely.box(x - 0.04, -9, x + 0.04, 9) for x in BRIDGES])
    banks = outline.difference(river)
    land = outline.difference(river.difference(bridges))

    homes = random.uniform((-10, -9), (10, 9), (160_000, 2))
    density = 0.1 + np.exp(-np.linalg.norm(homes - DOWNTOWN, axis=1) / 2.2)
    homes = homes[shapely.contains_xy(banks, *homes.T) & (random.random(len(homes)) < density)]
    seeds = homes[:AREAS].copy()
    for _ in range(4):
        nearest = KDTree(seeds).query(homes)[1]
        seeds = np.column_stack([np.bincount(nearest, axis) for axis in homes.T]) / np.bincount(nearest)[:, None]
    cells = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=outline, ordered=True)
    pieces = shapely.intersection(shapely.get_parts(cells), land)

    centers = shapely.get_coordinates(shapely.centroid(pieces))
    district = np.array(list(DISTRICTS))[KDTree(list(DISTRICTS.values())).query(centers)[1]]
    order = np.lexsort((centers[:, 0], district))
    return Geography(
        gpd.GeoSeries(pieces[order], crs=PROJECTION), centers[order], district[order], banks, river & outline
    )


def scatter(shapes: gpd.GeoSeries, area: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A longitude and latitude inside each given area, from a few dozen street corners apiece."""
    corners = 40
    points = shapes.sample_points(corners, rng=random).to_crs("EPSG:4326").get_coordinates().to_numpy()
    return points[area * corners + random.integers(corners, size=len(area))]
