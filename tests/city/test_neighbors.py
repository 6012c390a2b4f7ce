import numpy as np
import pandas as pd
import pytest
import shapely

from spatialcrime.city.commuting import commuting_ties, cutoff_stops
from spatialcrime.city.neighbors import Neighbors, build_graph, sphere_of_influence
from spatialcrime.errors import InputError
from tests.helpers.town import IDS, STEP, corner


def pairs(city, rule):
    return set(map(tuple, build_graph(city, Neighbors.parse(rule)).pairs.tolist()))


def test_border_is_queen_contiguity(town):
    touching = {(a, b) for b in range(36) for a in range(b) if abs(a % 6 - b % 6) <= 1 and abs(a // 6 - b // 6) <= 1}
    assert pairs(town.build(), "border") == touching


def test_islands_and_borders_without_a_shared_vertex(town):
    shapes = town.shapes.copy()
    x, y = corner(0)
    shapes.loc[0, "geometry"] = shapely.box(x - 3 * STEP, y, x - 2 * STEP, y + STEP)
    x, y = corner(35)
    shapes.loc[35, "geometry"] = shapely.box(x, y + STEP / 4, x + STEP, y + STEP / 2)
    graph = build_graph(town.build(areas=town.write(shapes, "moved.geojson")), Neighbors())
    assert np.flatnonzero(graph.islands).tolist() == [0]
    assert graph.adjacency[[35]].indices.tolist() == [34]


def test_commuting_needs_more_than_the_cutoff_in_one_direction(town):
    flows = [(0, 20, 4), (5, 30, 3), (30, 5, 3), (0, 1, 90), (9, 9, 90), (35, 2, 27)]
    table = pd.DataFrame([(IDS[a], IDS[b], n) for a, b, n in flows], columns=["home", "work", "commuters"])
    city = town.build(commuting=[table])
    assert pairs(city, "commuting:3") - pairs(city, "border") == {(0, 20), (2, 35)}
    assert pairs(city, "commuting:27") == pairs(city, "border")
    assert cutoff_stops(commuting_ties(city)) == [*range(1, 16), 20, 25]


def test_sphere_of_influence():
    # The circles have radii 1, 1, 2, 1 and 1, and the last two points are far from the rest.
    points = np.array([(0, 0), (1, 0), (1, 2), (20, 0), (20, 1)], float)
    found = {tuple(sorted(pair)) for pair in sphere_of_influence(points).tolist()}
    assert found == {(0, 1), (0, 2), (1, 2), (3, 4)}


@pytest.mark.parametrize("text", ["rook", "commuting:-1", "commuting:x", "border:3"])
def test_unknown_rules(text):
    with pytest.raises(InputError, match="Use border, soi, or commuting:N"):
        Neighbors.parse(text)
