"""The default priors' intervals hold the truth where counts are sparse. benchmarks/coverage.py has every case."""

import numpy as np
import pytest

from spatialcrime.engine.models.over_time import RISK
from spatialcrime.engine.models.priors import COMMUTING_STUDY_PRIORS
from tests.helpers.intervals import GROWTH, SimulatedMap

PAPERS = (*COMMUTING_STUDY_PRIORS, "field=pc:0.3,0.01")


def coverage(key, per_area, sd, priors=(), maps=16):
    return np.mean([SimulatedMap(seed, 400).covered(key, per_area, sd, priors) for seed in range(maps)])


@pytest.mark.parametrize(
    "key",
    ["bym", "besag", "error", "lag", "sparse", pytest.param("svc", marks=pytest.mark.long), RISK, GROWTH],
)
def test_an_uneven_map_with_few_incidents(key):
    assert coverage(key, 0.2, 0.7) >= 0.9


@pytest.mark.slow
def test_the_default_model_there():
    # Its coverage is 91%, and one map's differs by 7 points, so 16 maps cannot tell that from 90%.
    assert coverage("leroux", 0.2, 0.7, maps=64) >= 0.9


@pytest.mark.parametrize("key", ["leroux", "besag"])
def test_the_papers_priors_fall_short_there(key):
    assert coverage(key, 0.2, 0.7, PAPERS) < 0.9


@pytest.mark.parametrize(("per_area", "sd"), [(0.15, 0), (5, 0.15), (15, 0), (15, 1.4)])
def test_from_flat_to_very_uneven(per_area, sd):
    assert coverage("leroux", per_area, sd) >= 0.9
