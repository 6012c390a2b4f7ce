"""No area is flagged, or listed among the highest, on its factors alone."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson

from spatialcrime import Question
from spatialcrime.analyses.districts import risk_view
from spatialcrime.analyses.districts.roll_up import roll_up
from spatialcrime.analyses.spots.classes import COOLING, HIGH, HOT, find_spots
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.results.result import ABOVE, BELOW, CrudeRisks
from spatialcrime.runner import Runner
from spatialcrime.views import sentences, tables
from tests.helpers.shared import needs_shared
from tests.helpers.trends import people, with_incidents
from tests.helpers.truth import with_counts

ODD_ONE = 100


def test_crude_risks_match_poisson_tails():
    counts, expected = np.array([4, 2, 0, np.nan, 0]), np.array([1, 1, 2, 1, 0.5])
    crude = CrudeRisks.of(np.array([counts, counts]), expected, Graph.from_pairs(5, np.array([[0, 1], [2, 3], [2, 4]])))
    tails = [poisson.sf(5, 2), poisson.sf(5, 2), poisson.cdf(0, 2.5), np.nan, poisson.cdf(0, 2.5)]
    np.testing.assert_allclose(crude.p_value, tails)
    assert [side.tolist() for side in crude.sides(3, 0.9)] == [[1, 0, 0, 0, 0], [0, 0, 1, 0, 1]]


def with_a_false_lead(city, per_area):
    """Crime follows vacancy, but not in the one area that has by far the most of it."""
    vacancy = np.random.default_rng(0).normal(size=len(city.areas))
    means = per_area * people(city) / people(city).mean() * np.exp(0.8 * vacancy)
    means[ODD_ONE], vacancy[ODD_ONE] = 0, 4
    return replace(city, values=city.values.assign(vacancy=vacancy)), means


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("per_area", [0.3, 4])
def test_every_flag_and_high_rank_has_counts_behind_it(demo, model, per_area):
    city, means = with_a_false_lead(demo[0], per_area)
    counts = np.random.default_rng(1).poisson(means).astype(float)
    areas = Runner(with_counts(city, counts)).fit(Question("", "Planted", covariates="vacancy", model=model)).flagged()
    crude, top = areas["observed"] / areas["expected"], areas[areas["high_on_record"]].nsmallest(10, "rank").index
    assert set(tables.top_areas(areas).index) <= set(top)
    assert (crude[areas["flag"] == ABOVE] > 1.5).all()
    assert (crude[areas["flag"] == BELOW] < 1 / 1.5).all()
    assert len(top) >= 5
    assert (crude[top] > 1).all()
    assert (areas["observed"][top] > 1).all()
    assert areas["rank"][ODD_ONE] > 50
    assert sorted(areas["rank"]) == list(range(1, 601))


def test_an_area_that_only_the_model_rates_high_is_counted_in_a_footnote(demo):
    city, means = with_a_false_lead(demo[0], 4)
    answer = Runner(with_counts(city, means.round())).fit(Question("", "Planted", covariates="vacancy", model="glm"))
    areas = answer.flagged()
    assert (areas["risk"].idxmax(), areas["flag"][ODD_ONE]) == (ODD_ONE, "")
    assert "the model rates as high and the counts do not" in " ".join(sentences.footnotes(answer.result, areas))


def test_no_area_is_high_over_time_on_its_factors(demo):
    (city, means), random = with_a_false_lead(demo[0], 1), np.random.default_rng(1)
    city = with_incidents(city, random.poisson(np.tile(means / 36, (36, 1))), random)
    areas = Runner(city).need(find_spots(Question("", covariates="vacancy"))).flagged()
    high = areas["flag"].isin([HOT, HIGH, COOLING])
    assert areas["chance_high"][ODD_ONE] > 0.95
    assert high.sum() > 10
    assert (areas["observed"][high | areas["watch"]] > 0).all()


def test_no_district_is_flagged_or_put_first_on_its_factors(demo):
    city, means = with_a_false_lead(demo[0], 4)
    city = replace(city, areas=city.areas.assign(district=city.areas["district"].mask(means == 0, "Odd")))
    answer = Runner(with_counts(city, means.round())).fit(Question("", "Planted", covariates="vacancy", model="glm"))
    table = risk_view.table(roll_up(answer, "Districts")).set_index("District")
    assert (table["Relative risk"].idxmax(), table["Class"]["Odd"]) == ("Odd", "")
    assert table.index[0] != "Odd"


@needs_shared
def test_four_weeks_of_dc_assaults_flag_a_few_areas_that_each_had_several(real_city):
    areas = Runner(real_city("DC")).fit(Question("DC", "Assault", "2025-07-27", "2025-08-23")).flagged()
    above = areas[areas["flag"] == ABOVE]
    assert 1 <= len(above) <= 5
    assert above["observed"].min() >= 2
    assert tables.top_areas(areas)["Observed"].min() >= 2
