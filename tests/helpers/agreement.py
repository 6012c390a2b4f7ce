"""What it means for a fit to agree with a long run of NUTS."""

import numpy as np
import pytest


def assert_agrees(fit, answer, fitted, check_waic=True):
    """`fitted` maps area ids to fitted counts."""
    for name, slope in answer["slopes"].items():
        assert fit.coefficients["mean"][name] == pytest.approx(slope["mean"], abs=0.15 * slope["sd"])
        assert fit.coefficients["sd"][name] == pytest.approx(slope["sd"], rel=0.1)
    for name, (lower, median, upper) in answer["hyper_quantiles_2.5_50_97.5"].items():
        assert fit.hyperparameters["median"][name] == pytest.approx(median, abs=(upper - lower) / 4)
    mean, sd = np.array(list(answer["fitted_mean_sd"].values())).T
    assert (np.abs([fitted[id] for id in answer["fitted_mean_sd"]] - mean) / sd).max() < 0.2
    assert fit.criteria["dic"] == pytest.approx(answer["dic"], abs=8)
    assert not check_waic or fit.criteria["waic"] == pytest.approx(answer["waic"], abs=10, rel=0.005)
