"""Joint draws: sums over districts against NUTS, simulated truth and the exact posterior of a total."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.fit import INTERVAL
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.engine.pymc import nuts
from spatialcrime.engine.pymc.draws import summarize
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.question.question import Question
from spatialcrime.results.answer import fit_model
from tests.engine.test_engines import archipelago, simulated
from tests.helpers.town import grid_graph

GRID = grid_graph(12)


def districts(model):
    """Expected counts in a column for each of six districts, then for the city."""
    district = model.observed * 6 // len(model.counts)
    return np.column_stack([district[:, None] == np.arange(6), np.ones(len(district))]) * np.exp(model.offset)[:, None]


@pytest.mark.parametrize("key", [key for key, declaration in MODELS.items() if declaration.is_bayesian])
def test_draws_follow_each_area_and_give_the_total_its_exact_posterior(key):
    """With a flat intercept, a Poisson model's total is gamma, whatever its terms."""
    model, _ = simulated(key, archipelago(), 1)
    model.counts[[3, 76]] = np.nan
    fit = fit_fast(model)
    draws = fit.joint_draws(model)
    np.testing.assert_allclose(draws.mean(axis=0), fit.risks.mean)
    np.testing.assert_allclose(np.quantile(draws, INTERVAL, axis=0), fit.risks.interval(), rtol=0.02)
    exact = stats.gamma(model.y.sum())
    limits = np.quantile(draws @ districts(model)[:, -1], INTERVAL)
    np.testing.assert_allclose(limits, exact.ppf(INTERVAL), atol=0.25 * exact.std())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fit)).joint_draws(model), draws)
    assert len(pickle.dumps(fit.joint)) < 6000


def test_the_total_of_a_dozen_incidents_is_as_uncertain_as_a_poisson_count():
    model, _ = simulated("leroux", GRID, 1, "poisson", 0.1, tau2=1)
    ratios = []
    for counts in np.random.default_rng(1).poisson(0.1, (5, len(model.counts))):
        own = replace(model, counts=counts.astype(float))
        ratios.append((fit_fast(own).joint_draws(own) @ districts(own)[:, -1]).std() / np.sqrt(counts.sum()))
    assert np.mean(ratios) == pytest.approx(1, rel=0.05)


def test_a_model_that_is_not_bayesian_has_no_draws(demo):
    data = prepare_model_data(demo[0], Question(demo[0].name, model="gwpr", bandwidth=100))
    assert fit_model(data).joint_draws(data.declared()) is None


@pytest.mark.parametrize("rate", [pytest.param(0.15, marks=pytest.mark.long), 40])
def test_district_intervals_are_calibrated(rate):
    random, covered = np.random.default_rng(0), []
    for seed in range(60):
        truth = (random.random(), 1.5 / random.gamma(4))
        model, risk = simulated("leroux", GRID, seed, "poisson", rate, *truth, priors=["area=invgamma:4,1.5"])
        lower, upper = np.quantile(fit_fast(model).joint_draws(model) @ districts(model), INTERVAL, axis=0)
        covered.append((lower < risk @ districts(model)) & (risk @ districts(model) < upper))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("key", "family", "rate", "tau2"),
    [
        pytest.param("leroux", "poisson", 0.1, 1, marks=pytest.mark.slow),
        pytest.param("leroux", "poisson", 0.5, 3, marks=pytest.mark.long),
        pytest.param("leroux", "poisson", 50, 0.5, marks=pytest.mark.long),
        pytest.param("besag", "negbin", 2, 1, marks=pytest.mark.long),
    ],
)
def test_district_sums_agree_with_nuts(key, family, rate, tau2, monkeypatch):
    # With the usual draws, NUTS's own upper limit moves by a tenth of a standard deviation from run to run.
    monkeypatch.setattr(nuts, "FIRST_DRAWS", 40_000)
    model, _ = simulated(key, GRID, 1, family, rate, tau2=tau2)
    sampled, diagnostics = nuts.sample(model)
    exact = np.exp(sampled["log_risk"]) @ districts(model)
    for fit in (fit_fast(model), summarize(model, sampled, diagnostics)):
        sums = fit.joint_draws(model) @ districts(model)
        assert (np.abs(sums.mean(axis=0) - exact.mean(axis=0)) < 0.1 * exact.std(axis=0)).all()
        np.testing.assert_allclose(sums.std(axis=0), exact.std(axis=0), rtol=0.1)
        gaps = np.quantile(sums, INTERVAL, axis=0) - np.quantile(exact, INTERVAL, axis=0)
        assert (np.abs(gaps) < 0.35 * exact.std(axis=0)).all()
