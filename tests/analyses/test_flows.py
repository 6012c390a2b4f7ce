"""Flows against a count of every shortest path, one by one."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question
from spatialcrime.analyses.mobility.flows import flows_of
from spatialcrime.city.city import TripRecord
from spatialcrime.city.routing import route
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.results.answer import fit_model
from tests.helpers.town import IDS


def shortest_paths(links, origin, destination):
    paths = [[origin]]
    while paths and not any(path[-1] == destination for path in paths):
        paths = [[*p, b] for p in paths for pair in links for a, b in (pair, pair[::-1]) if a == p[-1] and b not in p]
    return [path for path in paths if path[-1] == destination]


@pytest.mark.parametrize("seed", range(12))
def test_flows_equal_a_count_of_every_path(town, seed):
    random, size = np.random.default_rng(seed), 8
    links = [(a, b) for a in range(size) for b in range(a + 1, size) if random.random() < 0.32]
    trips = pd.DataFrame(random.integers(-1, size, (90, 2)), columns=["origin", "destination"]).assign(
        year=2024, hour_of_week=random.choice([0, 7, 167], 90), trips=random.integers(1, 5, 90)
    )
    wanted, loads = (
        {kind: np.zeros((len(IDS), 168)) for kind in ("check_ins", "in_out", "self_loops", "pass_through")},
        Counter(),
    )
    for origin, destination, _, hour, count in trips.to_numpy():
        for end in (origin, destination):
            wanted["check_ins"][end, hour] += count * (end >= 0)
            wanted["in_out"][end, hour] += count * (end >= 0 and origin != destination)
        wanted["self_loops"][origin, hour] += count * (origin == destination >= 0)
        for path in (paths := shortest_paths(links, origin, destination)):
            wanted["pass_through"][path[1:-1], hour] += count / len(paths)
            loads.update({tuple(sorted(path[step : step + 2])): count / len(paths) for step in range(len(path) - 1)})

    borders = pd.DataFrame(links, columns=["a", "b"]).sample(frac=1, random_state=seed)
    city = replace(
        town.build(),
        borders=borders,
        trips=trips.sample(frac=1, random_state=seed),
        trip_record=TripRecord.of_whole_years(trips),
    )
    flows = flows_of(city, 2024)
    for kind, table in wanted.items():
        np.testing.assert_allclose(flows.by_hour[kind], table, atol=1e-9, err_msg=kind)
    np.testing.assert_allclose(flows.paths["trips"], [loads[a, b] for a, b in borders.to_numpy()], atol=1e-9)


def test_tied_paths_share_a_trip_and_a_disconnected_pair_has_none():
    square = pd.DataFrame({"a": [0, 0, 1, 2], "b": [1, 2, 3, 3]})
    routes = route(5, square, np.array([0, 0]), np.array([3, 4]), np.array([10, 7]))
    assert (routes.through.ravel().tolist(), routes.loads.tolist(), routes.routed) == ([0, 5, 5, 0, 0], [5] * 4, 10)
    assert route(5, square[:0], np.array([0]), np.array([3]), np.array([10])).routed == 0


def test_routed_commuting_is_a_covariate_without_any_trips(town):
    commuting = pd.DataFrame({"home": [IDS[0], IDS[5]], "work": [IDS[21], IDS[15]], "commuters": [40, 9]})
    city = town.build(commuting=[commuting])
    passing = city.values["commuter_pass_through"]
    assert dict(passing[passing > 0]) == {7: 40, 14: 40, 10: 9}
    study = prepare_model_data(city, Question("Town", "Burglary", covariates="commuter_pass_through"))
    assert "commuter_pass_through" in fit_model(study).coefficients.index
