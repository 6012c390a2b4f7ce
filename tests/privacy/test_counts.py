"""Bands, whole months and large places, and both engines on counts that are ranges."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spatialcrime import Question
from spatialcrime.engine.diagnostics import agreement
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.engine.likelihood import log_likelihood, tilt
from spatialcrime.engine.pymc.nuts import fit_pymc
from spatialcrime.privacy.counts import ProtectedCounter, band, large_places
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.panel import prepare_panel
from spatialcrime.question.question import Selection
from tests.helpers.town import IDS, grid_graph, offenses
from tests.helpers.truth import model_of

FIRST = date(2023, 1, 1)


def test_the_bands():
    lower, upper = band(np.array([0, 1, 4, 5, 9, 10, 63.0]))
    assert (lower.tolist(), upper.tolist()) == ([0, 1, 1, 5, 5, 10, 60], [0, 4, 4, 9, 9, 14, 64])


@pytest.mark.parametrize(
    ("residents", "large"),
    [
        ([20_000, 19_999, 5], [True, False, False]),
        ([20_000, 30_000], [True, True]),
        ([30_000, 25_000, 900], [True, False, False]),
        ([30_000, 25_000, np.nan], [True, False, False]),
        ([30_000, 25_000, 25], [True, True, False]),
        ([np.nan, np.nan], [False, False]),
    ],
)
def test_large_places(residents, large):
    assert large_places(np.array(residents, float)).tolist() == large


@pytest.mark.parametrize("seed", range(20))
def test_counts_follow_the_rule_for_any_dates(seed):
    random, is_large = np.random.default_rng(seed), np.arange(8) < 2
    days = [FIRST + timedelta(n) for n in random.integers(400, size=900).tolist()]
    rows = pd.DataFrame({"time": pd.to_datetime(days), "area": random.integers(-1, 8, 900), "weight": 1})
    rows["sensitive"] = random.random(900) < 0.3
    first, last = (FIRST + timedelta(n) for n in sorted(random.integers(400, size=2).tolist()))
    counts = ProtectedCounter(rows, is_large).count([(first, last)])

    inside = rows[rows["time"].dt.date.between(first, last)]
    months = [
        m for m in pd.period_range(first, last, freq="M") if first <= m.start_time.date() and m.end_time.date() <= last
    ]
    hidden = inside["sensitive"] & (inside["area"] >= 2)
    counted = hidden & inside["time"].dt.to_period("M").isin(months if len(months) >= 3 else [])
    exact, banded = (np.bincount(inside["area"][among] + 1, minlength=9)[1:] for among in (~hidden, counted))
    ranges = [(0, 0) if n == 0 else (1, 4) if n < 5 else (n - n % 5, n - n % 5 + 4) for n in banded]
    np.testing.assert_array_equal(counts.limits, exact + np.transpose(ranges))
    assert (counts.whole_city, counts.left_out) == (len(inside), (hidden & ~counted).sum())
    assert counts.estimate.sum() == pytest.approx(exact.sum() + banded.sum())
    assert ((counts.lower <= counts.estimate) & (counts.estimate <= counts.upper)).all()


def test_a_table_of_sensitive_counts_is_banded_where_its_areas_are_small(town):
    table = town.table.assign(rape=[np.nan, *range(35)], population=[1000] * 33 + [25_000] * 3)
    counts = count_crimes(town.build(table=[table], counts=["rape"]), Selection(("rape",)), None, None)
    np.testing.assert_array_equal(counts.limits.T[[0, 1, 2, 8, 35]], [[np.nan] * 2, [0, 0], [1, 4], [5, 9], [34, 34]])


def test_a_table_by_month_is_banded_over_three_months_or_more(town):
    table = pd.DataFrame(
        [(id, f"2024-{month:02}", 2) for id in IDS for month in range(1, 13)], columns=["GEOID", "month", "rape"]
    )
    city = town.build(table=[table], counts=["rape"])
    quarter, shorter = (
        count_crimes(city, Selection(("rape",)), date(2024, 1, 1), date(2024, *end)) for end in ((3, 31), (2, 29))
    )
    assert quarter.limits[:, 0].tolist() == [5, 9]
    assert (np.isnan(shorter.lower).all(), shorter.total) == (True, 144)


def test_a_record_that_ends_within_a_month(town):
    """A sensitive crime's usual year is of whole months, and a trend has no period without its sensitive records."""
    rows = offenses(np.arange(2000) % 36, "Assault", "2022-01-01", "2024-11-20").assign(DV=np.arange(2000) % 5 == 0)
    city = town.build(rows)
    alone, mixed = (count_crimes(city, Selection((crime,)), None, None) for crime in ("Domestic and family", "Assault"))
    assert (alone.spans, alone.left_out) == (((date(2023, 11, 1), date(2024, 10, 31)),), 0)
    assert (mixed.spans, mixed.left_out > 0) == (((date(2023, 11, 21), date(2024, 11, 20)),), True)
    for by, end in (("year", date(2024, 10, 31)), ("quarter", date(2024, 9, 30))):
        panel = prepare_panel(city, Question("Town", "Assault", by=by))
        assert (panel.overall.spans[-1][1], panel.overall.left_out) == (end, 0)


@pytest.mark.parametrize("size", [np.inf, 3, 0.4])
@pytest.mark.parametrize(("lower", "upper"), [(1, 4), (5, 9), (61, 65), (7, 7)])
@pytest.mark.parametrize(("mean", "sd"), [(-0.5, 0.9), (3, 0.2), (1, 3)])
def test_a_range_has_the_likelihood_of_its_counts_together(size, lower, upper, mean, sd):
    nodes, limits = np.linspace(-12, 24, 36_001), np.array([[lower], [upper]], float)
    counts = stats.poisson(np.exp(nodes)) if size == np.inf else stats.nbinom(size, size / (size + np.exp(nodes)))
    chances = counts.pmf(np.arange(lower, upper + 1)[:, None]).sum(axis=0)
    np.testing.assert_allclose(np.exp(log_likelihood(limits, nodes[:, None], size)[:, 0]), chances, atol=1e-9)
    weights = stats.norm.pdf(nodes, mean, sd) * chances
    center = np.average(nodes, weights=weights)
    expected = [np.log(np.trapezoid(weights, nodes)), center, np.average((nodes - center) ** 2, weights=weights)]
    found = tilt(limits, np.array([mean], float), np.array([sd**2], float), size, np.zeros(1))
    np.testing.assert_allclose(np.ravel(found), expected, atol=1e-3)


def banded_model(key, family, seed, rate, side=10):
    random = np.random.default_rng(seed)
    factor, effects = random.normal(size=(side**2, 1)), random.normal(0, 0.5, side**2)
    limits = np.array(band(random.poisson(rate * np.exp(0.4 * factor[:, 0] + effects)) * 1.0))
    model = model_of(key, grid_graph(side), limits.mean(axis=0), np.full(side**2, rate), factor)
    return replace(model, limits=limits, family=family)


@pytest.mark.slow
@pytest.mark.parametrize(("key", "family"), [("leroux", "poisson"), ("glm", "negbin")])
def test_the_engines_agree_on_ranges(key, family):
    model = banded_model(key, family, 0, 3.0)
    fast, exact = fit_fast(model), fit_pymc(model)
    assert agreement(fast, exact).is_close
    for name in ("dic", "elpd"):
        assert fast.criteria[name] == pytest.approx(exact.criteria[name], abs=2)


def test_a_slope_is_recovered_from_ranges_and_not_from_their_middles():
    models = [banded_model("leroux", "poisson", seed, 0.7, 14) for seed in range(30)]
    from_ranges, from_middles = (
        pd.DataFrame([fit_fast(replace(model, **change)).coefficients.iloc[1] for model in models])
        for change in ({}, {"limits": None})
    )
    assert ((from_ranges["lower"] < 0.4) & (from_ranges["upper"] > 0.4)).mean() >= 0.85
    assert from_ranges["mean"].mean() == pytest.approx(0.4, abs=0.05)
    assert from_middles["mean"].mean() < 0.35
