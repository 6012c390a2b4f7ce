"""Kinds of ties, placebos, the sweep and the verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, sweep
from spatialcrime.analyses.commuting import CommutingTies, network
from spatialcrime.analyses.commuting.verdict import PLACEBOS, Verdict
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.diagnostics import ScoreGain
from spatialcrime.engine.graph import Graph
from spatialcrime.errors import InputError
from spatialcrime.runner import Runner
from spatialcrime.views import sentences
from tests.helpers.shared import needs_shared
from tests.helpers.town import IDS
from tests.helpers.truth import draw_counts, leroux_field, with_counts


@pytest.fixture
def commuters(town):
    """Areas 0 and 1 share a border; the others named here do not."""
    rows = [(0, 1, 9, 9), (0, 20, 9, 2), (20, 0, 4, 2), (35, 2, 5, 5), (7, 30, 1, 1)]
    flows = pd.DataFrame(
        [(IDS[a], IDS[b], *counts) for a, b, *counts in rows], columns=["home", "work", "S000", "SE01"]
    )
    return town.build(commuting=[flows])


def added(city, text):
    graph = build_graph(city, Neighbors.parse(text))
    return graph.without(build_graph(city, Neighbors())).pairs.tolist()


@pytest.mark.parametrize("text", ["commuting:0", "commuting:3:learned:low-wage", "commuting:9:only", "soi"])
def test_neighbors_read_back_as_written(text):
    assert str(Neighbors.parse(text.upper())) == text


@pytest.mark.parametrize("text", ["border:learned", "commuting:3:only:learned", "commuting:young:older", "commuting::"])
def test_options_that_clash_are_refused(text):
    with pytest.raises(InputError, match="not a definition"):
        Neighbors.parse(text)


def test_kinds_of_ties(commuters):
    assert added(commuters, "commuting:3") == [[0, 20], [2, 35]]
    assert added(commuters, "commuting:3:low-wage") == [[2, 35]]
    assert build_graph(commuters, Neighbors.parse("commuting:3:only")).pairs.tolist() == [[0, 1], [0, 20], [2, 35]]
    assert build_graph(commuters, Neighbors.parse("commuting:3:learned")).learned.pairs.tolist() == [[0, 20], [2, 35]]


@pytest.mark.parametrize(
    ("other_homes", "lacking"),
    [([], "outside the city or other states"), (["011170303031"], "other states"), (["131210010011"], "")],
)
def test_answers_that_rest_on_jobs_say_whose_are_missing(town, other_homes, lacking):
    homes = [*IDS, *other_homes]
    city = town.build(
        commuting=[pd.DataFrame({"h_geocode": homes, "w_geocode": [*IDS[::-1], IDS[0]][: len(homes)], "S000": 9})]
    )
    usual, by_residents = (Runner(city).fit(Question("Town", exposure=key)).result for key in (None, "population"))
    notes = [note.partition(",")[0] for note in sentences.fit_footnotes(usual)]
    assert notes == ([f"The commuting files have no workers from {lacking}"] if lacking else [])
    assert sentences.fit_footnotes(by_residents) == []


def test_the_network_tables(commuters):
    table = network.describe_structures(network.structures(commuters, Neighbors("commuting", 3)))
    assert table[["Areas", "Links"]].to_numpy().tolist() == [[36, 220], [5, 6], [36, 224]]
    assert table["% of possible"][1] == pytest.approx(24)
    assert network.shares_above(commuters, "", [4]).iloc[0].tolist() == pytest.approx([4, 60, 2300 / 28, 500 / 36])
    graph = Graph.from_pairs(6, np.array([[0, 5], [4, 5], [2, 4]]))
    assert network.top_tied_to_bottom(graph, pd.Series([1, 2, 3, 4, 5, 6])) == 0.5


def with_random_ties(city, count=1500):
    pairs = np.random.default_rng(0).integers(len(city.areas), size=(count, 2))
    return replace(city, commuting=pd.DataFrame({"home": pairs[:, 0], "work": pairs[:, 1], "commuters": 9}))


def test_placebo_ties_keep_each_areas_number_and_the_lengths(demo):
    city = with_random_ties(demo[0])
    real, first, second = (
        build_graph(city, Neighbors("commuting", 3, "learned", "", seed)).learned for seed in range(3)
    )
    np.testing.assert_array_equal(first.degrees, real.degrees)
    assert len(first.without(build_graph(city, Neighbors())).pairs) == len(real.pairs)
    lengths = [np.linalg.norm(np.diff(city.centroids[g.pairs], axis=1), axis=2) for g in (real, first)]
    np.testing.assert_allclose(*(np.quantile(each, [0.25, 0.5, 0.75]) for each in lengths), rtol=0.01)
    assert np.isin(first.keys, real.keys).mean() < 0.3
    assert np.isin(first.keys, second.keys).mean() < 0.3


@pytest.mark.parametrize(
    ("gain", "error", "retained", "placebos", "helps"),
    [
        (9, 4, 0.7, None, True),
        (7.9, 4, 0.7, None, False),
        (3.9, 0.1, 0.7, None, False),
        (-50, 4, 0.7, None, False),
        (9, 4, 0.2, None, False),
        (9, 4, 0.2, (8.9,) * PLACEBOS, True),
        (9, 4, 0.2, (9.1, *[0] * (PLACEBOS - 1)), False),
        (9, 4, 0.7, (9.1,) * PLACEBOS, True),
        (1, 4, 0.2, (-5,) * PLACEBOS, False),
    ],
)
def test_the_rule(gain, error, retained, placebos, helps):
    assert Verdict(ScoreGain(gain, error), ScoreGain(99, 1), (0.1, 0, 1), retained, placebos).helps == helps


@pytest.mark.parametrize(("weight", "verdict"), [(0, "no evidence"), (1, "helps")])
def test_planted_ties_are_found_and_beat_their_placebos(weight, verdict, demo):
    # With few borders, a few ties carry enough signal, and the 19 placebo fits stay quick.
    city, random = with_random_ties(replace(demo[0], borders=demo[0].borders[::4]), 350), np.random.default_rng(1)
    borders = build_graph(city, Neighbors())
    ties = build_graph(city, Neighbors("commuting", 3)).without(borders)
    field = leroux_field((borders.adjacency + weight * ties.adjacency).toarray(), random, 0.95, 2)
    planted = with_counts(city, draw_counts(40 * np.exp(field), "poisson", random))
    found = (
        CommutingTies(Question("", "Planted", covariates=(), exposure="none"), [3], city=planted)
        .result()
        .details["verdict"]
    )
    assert found["verdict"] == verdict
    assert (found["weight"]["median"] > 0.3) == bool(weight)
    assert len(found["placebo"]["gains"] or []) == PLACEBOS * weight


def test_no_choice_of_model_or_cutoff_moves_the_verdict(demo):
    usual = CommutingTies(Question("", "Assault"), [50], city=demo[0]).result()
    other = CommutingTies(
        Question("", "Assault", model="besag", neighbors="commuting:9:only"), [20], city=demo[0]
    ).result()
    assert usual.details["verdict"] == other.details["verdict"]
    assert usual.details["verdict"]["verdict"] == "helps"


def test_a_city_without_a_strong_tie_gets_no_evidence(commuters):
    weak = replace(commuters, commuting=commuters.commuting.assign(commuters=2))
    report = CommutingTies(Question("Town"), [1, 5], city=weak).result()
    assert "no tie to test" in report.text
    assert report.table["gain"].tolist()[1] == 0


@needs_shared
def test_commuting_does_not_help_with_dc_assaults(real_city):
    real_city("DC")
    report = sweep(Question("DC", "Assault", "2019-01-01", "2024-12-31"), [3, 15])
    assert report.details["verdict"]["verdict"] == "no evidence"
    assert not report.details["verdict"]["placebo"]["informative"]
    assert (report.table["gain"] < -2 * report.table["se"]).all()
    assert len(report.details["always_well_above"]) <= report.table["well_above"].min()
