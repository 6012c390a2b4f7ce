"""Where a city's longitudes and latitudes fall on a picture."""

from typing import Any

import numpy as np
import shapely
from matplotlib.path import Path

MILES_PER_DEGREE, MARGIN = 69.09, 0.06
METERS_PER_MILE = 1609.344

Box = tuple[float, float, float, float]
"""Left, bottom, width and height."""


class MapFrame:
    """Fits the city into a box, north up, and true to scale at its middle latitude."""

    def __init__(self, bounds: np.ndarray, box: Box) -> None:
        self.box, corners = box, bounds.reshape(2, 2)
        self.middle = corners.mean(axis=0)
        miles = MILES_PER_DEGREE * np.array([np.cos(np.radians(self.middle[1])), 1])
        extent = np.ptp(corners, axis=0) * miles
        self.per_mile = float(((np.array(box[2:]) - 2 * MARGIN) / extent).min())
        self.per_degree, self.size = self.per_mile * miles, self.per_mile * extent.max()

    @property
    def meters_per_point(self) -> float:
        return METERS_PER_MILE / self.per_mile / 72

    @property
    def outline_of_box(self) -> shapely.Polygon:
        return shapely.box(*self.box[:2], *np.add(self.box[:2], self.box[2:]))

    def place(self, points: Any) -> np.ndarray:
        return (np.asarray(points) - self.middle) * self.per_degree + self.box[:2] + np.array(self.box[2:]) / 2

    def shows(self, shapes: np.ndarray) -> np.ndarray:
        corners = shapely.bounds(shapes).reshape(-1, 2, 2)
        return shapely.intersects(shapely.box(*self.place(corners).reshape(-1, 4).T), self.outline_of_box)

    def path(self, shapes: np.ndarray) -> Path:
        rings = shapely.get_rings(shapely.get_parts(shapes))
        ends, codes = (
            shapely.get_num_coordinates(rings).cumsum(),
            np.full(shapely.count_coordinates(rings), Path.LINETO),
        )
        codes[np.append(0, ends)[:-1]], codes[ends - 1] = Path.MOVETO, Path.CLOSEPOLY
        return Path(self.place(shapely.get_coordinates(rings)), codes)

    def outline(self, shapes: np.ndarray) -> list[np.ndarray]:
        return self._rings(shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False)))

    def _rings(self, shapes: Any) -> list[np.ndarray]:
        return [self.place(shapely.get_coordinates(ring)) for ring in shapely.get_rings(shapely.get_parts(shapes))]
