"""Geographically weighted regression against GWR4, statsmodels and awkward windows."""

import re
from dataclasses import replace
from pathlib import Path

import libpysal
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats

from spatialcrime.engine.gwpr import fit_gwpr
from spatialcrime.engine.kernels import KERNELS, Kernel
from spatialcrime.engine.models.model import Covariate, Model
from spatialcrime.errors import FitError

TOKYO = Path(libpysal.__file__).parent / "examples" / "tokyo"
BISQUARE = Kernel.parse("adaptive-bisquare")


def scattered(seed, slope=lambda east: 0.3, size=200, family="quasipoisson", noise=8):
    random = np.random.default_rng(seed)
    points, x = random.uniform(0, 10_000, (size, 2)), random.normal(size=size)
    counts = random.poisson(12 * np.exp(slope(points[:, 0] / 10_000) * x) * random.gamma(noise, 1 / noise, size))
    return Model(counts.astype(float), np.full(size, 12.0), (Covariate("x", x),), (), family), points


@pytest.mark.parametrize(
    ("run", "kernel", "held"),
    [
        ("BS_NN_OFF", "adaptive-bisquare", 0),
        ("BS_NN", "adaptive-bisquare", 0),
        ("GS_NN", "adaptive-gaussian", 0),
        # One remote town has too few others within a fixed distance; GWR4 gives it slopes beyond 50.
        ("BS_F", "fixed-bisquare", 1),
        ("GS_F", "fixed-gaussian", 1),
    ],
)
def test_tokyo_agrees_with_gwr4(run, kernel, held):
    towns, summary = pd.read_csv(TOKYO / "Tokyomortality.csv"), (TOKYO / f"tokyo_{run}_summary.txt").read_text()
    gwr4 = pd.read_csv(TOKYO / f"tokyo_{run}_listwise.csv", skipinitialspace=True)
    covariates = tuple(Covariate(name, towns[name].to_numpy()) for name in ("OCC_TEC", "OWNH", "POP65", "UNEMP"))
    expected = towns["eb2564"].to_numpy() if "OFF" in run else np.ones(len(towns))
    model = Model(towns["db2564"].to_numpy(float), expected, covariates, ())
    bandwidth = float(re.search(r"Bandwidth size:\s+(\S+)", summary)[1])
    fit = fit_gwpr(model, towns[["X_CENTROID", "Y_CENTROID"]].to_numpy(), Kernel.parse(kernel), bandwidth)
    measured = fit.local.mean.notna().all(axis=1)
    assert (~measured).sum() == held
    np.testing.assert_allclose(fit.local.mean[measured], gwr4.filter(like="est_")[measured], atol=0.001)
    np.testing.assert_allclose(fit.local.sd[measured], gwr4.filter(like="se_")[measured], rtol=0.001)
    assert fit.criteria["aicc"] == pytest.approx(float(re.findall(r"AICc:\s+(\S+)", summary)[-1]), rel=1e-4)


@pytest.mark.parametrize("family", ["poisson", "quasipoisson"])
def test_leave_one_out_agrees_with_real_refits(family):
    model, points = scattered(0, family=family)
    fit, nodes = fit_gwpr(model, points, BISQUARE, 80), np.linspace(-8, 8, 641)
    for area in np.argsort(fit.leave_one_out.log_score)[[0, 1, 2, 50, 100, 150]]:
        distances = np.linalg.norm(points - points[area], axis=1)
        weights = np.maximum(1 - (distances / np.sort(distances)[79]) ** 2, 0) ** 2
        rest = (weights > 0) & (distances > 0)
        x, w = model.fixed_design[rest], weights[rest]
        refit = sm.GLM(model.y[rest], x, sm.families.Poisson(), model.offset[rest], var_weights=w).fit()
        reach = x @ refit.cov_params() @ model.fixed_design[area]
        sd = np.sqrt(fit.hyperparameters["median"]["dispersion"] * (w**2 * refit.mu) @ reach**2)
        rates = 12 * np.exp(model.fixed_design[area] @ refit.params + sd * nodes)
        counts = stats.poisson(rates) if family == "poisson" else stats.nbinom(fit.size, fit.size / (fit.size + rates))
        score = np.log(counts.pmf(model.y[area]) @ special.softmax(-(nodes**2) / 2))
        assert fit.leave_one_out.log_score[area] == pytest.approx(score, abs=0.001)


def test_the_city_wide_coefficients_are_quasi_poisson_regression():
    model, points = scattered(1)
    plain = sm.GLM(model.y, model.fixed_design, sm.families.Poisson(), model.offset).fit(scale="X2")
    found = fit_gwpr(model, points, BISQUARE).coefficients
    np.testing.assert_allclose(found[["mean", "sd"]].T, [plain.params, plain.bse], rtol=1e-4)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_search_finds_a_slope_that_changes_and_a_bandwidth_as_good_as_any(kernel):
    model, points = scattered(2, lambda east: east - 0.5, noise=200)
    kernel = Kernel.parse(kernel)
    fit = fit_gwpr(model, points, kernel)
    assert np.corrcoef(fit.local.mean["x"], points[:, 0])[0, 1] > 0.9
    scanned = np.geomspace(*kernel.limits(points, 2), 25).round()
    assert fit.criteria["aicc"] < min(fit_gwpr(model, points, kernel, b).criteria["aicc"] for b in scanned) + 0.5


def test_a_bandwidth_at_either_edge_is_named():
    flat, points = scattered(3, noise=1e6)
    assert "largest allowed" in fit_gwpr(flat, points, BISQUARE).notes[0]
    assert "smallest allowed" in fit_gwpr(*scattered(3, noise=0.7), BISQUARE).notes[0]


def test_a_window_with_a_constant_covariate_leaves_that_slope_blank():
    model, points = scattered(4)
    west = points[:, 0] < 5000
    fit = fit_gwpr(
        replace(model, covariates=(Covariate("x", np.where(west, 0, model.covariates[0].values)),)),
        points,
        BISQUARE,
        25,
    )
    assert fit.local.mean["x"][points[:, 0] < 1500].isna().all()
    assert fit.local.mean["x"][~west].notna().all()
    assert np.corrcoef(fit.risks.mean, model.y)[0, 1] > 0.3
    assert "a factor is constant" in fit.notes[0]


def test_a_window_without_any_crime_gets_a_low_but_positive_estimate():
    model, points = scattered(5)
    fit = fit_gwpr(replace(model, counts=np.where(points[:, 0] < 5000, 0, model.counts)), points, BISQUARE, 25)
    empty = points[:, 0] < 1500
    assert fit.local.mean[empty].isna().all(axis=None)
    assert 0 < fit.risks.mean[empty].min() <= fit.risks.mean[empty].max() < 0.2
    assert "too few incidents" in fit.notes[0]


def test_windows_that_hold_only_their_center_are_refused():
    with pytest.raises(FitError, match="too few areas"):
        fit_gwpr(*scattered(6), Kernel.parse("fixed-bisquare"), 1)
