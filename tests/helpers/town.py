"""A six by six grid of block groups, written as the files that a department would have."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime.engine.graph import Graph
from spatialcrime.errors import AmbiguityError
from spatialcrime.importing.build import build_city
from spatialcrime.importing.sources import Sources

SIDE, WEST, SOUTH, STEP = 6, -87.75, 41.75, 2**-7
# Alabama's code, so that the ids have a leading zero to lose.
IDS = [f"01073{100 * (area + 1):06}1" for area in range(SIDE**2)]
TREES = ("Ash", "Birch", "Cedar", "Elm", "Oak", "Pine")


def corner(area):
    return WEST + STEP * (area % SIDE), SOUTH + STEP * (area // SIDE)


def center(area):
    return tuple(value + STEP / 2 for value in corner(area))


def grid_graph(side):
    cells = np.arange(side * side).reshape(side, side)
    across, down = (np.column_stack([c[:, :-1].ravel(), c[:, 1:].ravel()]) for c in (cells, cells.T))
    return Graph.from_pairs(side * side, across, down)


def offenses(areas, kind="Burglary", first="2024-01-01", last="2024-12-31", prefix="24"):
    """One row for each entry of `areas`, evenly spread over the dates."""
    longitude, latitude = center(np.asarray(areas))
    return pd.DataFrame(
        {
            "Case Number": [f"{prefix}-{kind[:3]}{row:05}" for row in range(len(longitude))],
            "Date Occurred": pd.date_range(first, last, len(longitude)).floor("min"),
            "Offense": kind,
            "Latitude": latitude,
            "Longitude": longitude,
        }
    )


def streets():
    """As TIGER has them. An avenue runs up the middle of each column of areas, and a street across each row."""
    north, east = (np.array([0, SIDE * STEP]) + edge for edge in (SOUTH, WEST))
    lines = {f"{tree} Ave": [(center(n)[0], y) for y in north] for n, tree in enumerate(TREES)}
    lines |= {f"{n + 4}th St": [(x, center(n * SIDE)[1]) for x in east] for n in range(SIDE)}
    table = {"FULLNAME": list(lines), "MTFCC": ["S1200", *["S1400"] * (len(lines) - 1)]}
    return gpd.GeoDataFrame(table, geometry=shapely.linestrings(list(lines.values())), crs="EPSG:4326")


def lake():
    """The south-east quarter of the first area."""
    x, y = center(0)
    return gpd.GeoDataFrame(geometry=[shapely.box(x + STEP / 20, SOUTH, x + STEP / 2, y - STEP / 20)], crs="EPSG:4326")


def mixed():
    """Ten types, of which the next week's export has just two."""
    kinds = ["Theft"] * 30 + ["Assault"] * 20 + [f"Rare {n}" for n in range(7)] + ["Rape"]
    return offenses(np.arange(3660) % 36, last="2024-12-31 23:00").assign(Offense=np.resize(kinds, 3660))


class Town:
    def __init__(self, folder):
        self.folder = folder
        random = np.random.default_rng(3)
        squares = [shapely.box(*corner(area), *np.add(corner(area), STEP)) for area in range(len(IDS))]
        self.shapes = gpd.GeoDataFrame({"GEOID": IDS}, geometry=squares, crs="EPSG:4326")
        self.areas = self.write(self.shapes, "areas.geojson")
        self.counts = random.poisson(9, len(IDS))
        self.incidents = offenses(random.permutation(np.repeat(range(len(IDS)), self.counts)))
        self.table = pd.DataFrame(
            {
                "GEOID": IDS,
                "population": random.integers(800, 2500, len(IDS)),
                "income": random.integers(20_000, 90_000, len(IDS)),
                "bars": random.random(len(IDS)).round(2),
            }
        )

    def write(self, content, name, **options):
        path = self.folder / name
        if isinstance(content, gpd.GeoDataFrame):
            content.to_file(path)
        elif isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False, **options)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def sources(self, *incidents, **options):
        """Tables may be given as frames; the town's own fill in for what is left out."""

        def paths(items, stem):
            return [self.write(x, f"{stem}{n}.csv") if isinstance(x, pd.DataFrame) else x for n, x in enumerate(items)]

        options.setdefault("areas", self.areas)
        options["table"] = paths(options.get("table", [self.table]), "table")
        options["commuting"] = paths(options.get("commuting", []), "commuting")
        given = incidents or ([] if "counts" in options else [self.incidents])
        return Sources(incidents=paths(given, "incidents"), **options)

    def build(self, *incidents, **options):
        return build_city("Town", self.sources(*incidents, **options))


def per_area(city):
    placed = city.incidents[city.incidents["area"] >= 0]
    return np.bincount(placed["area"], placed["weight"], len(city.areas)).astype(int).tolist()


def asks(option, *choices):
    """Expects an import to stop and ask for the option, with these among its choices."""
    return pytest.raises(
        AmbiguityError, check=lambda error: error.options[0] == option and {*choices} <= {*error.choices}
    )
