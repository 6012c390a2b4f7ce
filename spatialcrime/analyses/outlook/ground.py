"""What an outlook ranks: squares that a patrol can walk or, without coordinates, the city's areas."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
import shapely

from spatialcrime.city.city import UNPLACED, City
from spatialcrime.city.locating import Locator, meters_per_degree
from spatialcrime.engine.graph import Graph
from spatialcrime.memo import remembered

SIDE_METERS = 150
# A region too large for that has wider squares.
MOST_SQUARES = 150_000
HERE, NEXT_DOOR, AROUND = 0, 1, 3
"""How far a blur reaches, in places."""


class Ground(ABC):
    """Values are flat arrays with an entry per cell. A place is named by one of its cells."""

    land: np.ndarray
    """Of the place at each cell, in km². It is zero where no place may be."""
    area: np.ndarray
    """The area that each place is in, or next to."""
    total_land: float
    side: float | None = None
    """Of a square, in meters."""

    @abstractmethod
    def cells_of(self, rows: pd.DataFrame) -> np.ndarray: ...

    @abstractmethod
    def blur(self, values: np.ndarray, reach: float) -> np.ndarray: ...

    @abstractmethod
    def by_place(self, values: np.ndarray) -> np.ndarray:
        """The sum over each place's cells."""

    @abstractmethod
    def ranked(self, density: np.ndarray, most_land: float, most: int) -> np.ndarray:
        """The densest places that do not overlap, until they have that much land. NaN rules one out."""

    @abstractmethod
    def shapes(self, places: np.ndarray) -> np.ndarray: ...

    def middles(self, places: np.ndarray) -> np.ndarray:
        return shapely.get_coordinates(shapely.point_on_surface(self.shapes(places)))

    def total(self, sums: np.ndarray, is_among: np.ndarray) -> float:
        """Of some places' sums, where each cell counts once however many places hold it."""
        return float(sums[is_among].sum() / self.by_place(np.ones(len(sums)))[0])

    @property
    def even(self) -> np.ndarray:
        """Each cell's share of incidents that fall evenly."""
        return self.land / self.land.sum()


class Squares(Ground):
    """A square is `span` cells wide, so that it can sit on a cluster that a fixed grid would cut in two."""

    def __init__(self, city: City, span: int) -> None:
        corners = city.areas.total_bounds.reshape(2, 2)
        scale = meters_per_degree(corners[:, 1].mean())
        self.side = max(SIDE_METERS, np.sqrt((np.ptp(corners, axis=0) * scale).prod() / MOST_SQUARES).round(-1))
        self._span, self._step = span, self.side / span / scale
        self._origin = corners[0] - 2 * span * self._step
        self._shape = tuple(np.ceil(np.ptp(corners, axis=0) / self._step).astype(int) + 4 * span)
        area = Locator(city.areas)(*self._corner(np.arange(np.prod(self._shape)), span / 2).T).reshape(self._shape)
        size = (self.side / 1000) ** 2
        self.total_land = float((area != UNPLACED).sum() * size / span**2)
        # A street along the city's edge has its share of incidents.
        self.area = np.where(area == UNPLACED, scipy.ndimage.maximum_filter(area, 3), area).ravel()
        self.land = size * (self.area != UNPLACED)

    def _corner(self, cells: np.ndarray, shift: float = 0) -> np.ndarray:
        return self._origin + (np.column_stack(np.unravel_index(cells, self._shape)) + shift) * self._step

    def cells_of(self, rows: pd.DataFrame) -> np.ndarray:
        steps = (rows[["longitude", "latitude"]].to_numpy() - self._origin) // self._step
        return np.ravel_multi_index(tuple(steps.astype(int).T), self._shape, mode="clip")

    def blur(self, values: np.ndarray, reach: float) -> np.ndarray:
        grid = values.reshape(self._shape)
        return scipy.ndimage.gaussian_filter(grid, reach * self._span, mode="constant", truncate=3).ravel()

    def by_place(self, values: np.ndarray) -> np.ndarray:
        shifts = [across * self._shape[1] + up for across in range(self._span) for up in range(self._span)]
        return sum((np.roll(values, -shift) for shift in shifts[1:]), values)

    def ranked(self, density: np.ndarray, most_land: float, most: int) -> np.ndarray:
        most, cells = min(most, max(round(most_land / self.land.max()), 1)), np.flatnonzero(density >= 0)
        # Each square that is taken rules out no more than this many.
        if (enough := most * (2 * self._span - 1) ** 2) < len(cells):
            cells = cells[np.argpartition(-density[cells], enough)[:enough]]
        return self._apart(cells[np.argsort(-density[cells])], most)

    def middles(self, places: np.ndarray) -> np.ndarray:
        return self._corner(places, self._span / 2)

    def _apart(self, order: np.ndarray, most: int) -> np.ndarray:
        steps = range(1 - self._span, self._span)
        overlapping, blocked, taken = (
            [int(x * self._shape[1] + y) for x in steps for y in steps],
            set[int](),
            list[int](),
        )
        for cell in order.tolist():
            if cell not in blocked and len(taken) < most:
                taken.append(cell)
                blocked.update([cell + shift for shift in overlapping])
        return np.array(taken, int)

    def shapes(self, places: np.ndarray) -> np.ndarray:
        return shapely.box(*self._corner(places).T, *self._corner(places, self._span).T)


class WholeAreas(Ground):
    def __init__(self, city: City) -> None:
        self._shapes, self._pairs = city.areas.geometry.to_numpy(), city.borders.to_numpy()
        self.land = city.values[city.measure_for("land")].to_numpy().clip(min=1e-6)
        self.area, self.total_land = np.arange(len(self.land)), float(self.land.sum())

    @cached_property
    def _sharing(self) -> scipy.sparse.csr_array:
        """Each area hands its incidents out evenly, to itself and its neighbors."""
        near = Graph.from_pairs(len(self.land), self._pairs).adjacency + scipy.sparse.eye_array(len(self.land))
        return scipy.sparse.csr_array(near / near.sum(axis=0))

    def cells_of(self, rows: pd.DataFrame) -> np.ndarray:
        return rows["area"].to_numpy()

    def blur(self, values: np.ndarray, reach: float) -> np.ndarray:
        for _ in range(int(np.ceil(reach))):
            values = self._sharing @ values
        return values

    def by_place(self, values: np.ndarray) -> np.ndarray:
        return values

    def ranked(self, density: np.ndarray, most_land: float, most: int) -> np.ndarray:
        order = np.argsort(-density, kind="stable")[: min(most, int((density >= 0).sum()))]
        return order[(self.land[order].cumsum() <= most_land) | (order == order[:1])]

    def shapes(self, places: np.ndarray) -> np.ndarray:
        return self._shapes[places]


@remembered
def grounds(city: City, has_points: bool) -> tuple[Ground, Ground]:
    """The one to learn on, which is the quicker, and the one to rank."""
    if has_points:
        return Squares(city, 1), Squares(city, 2)
    return (areas := WholeAreas(city)), areas
