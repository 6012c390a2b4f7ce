"""A run of PyMC reports its progress, prints nothing and stops on Ctrl+C, with nutpie or with PyMC's own sampler."""

import signal

import numpy as np
import pytest

from spatialcrime.engine.pymc import nuts
from tests.helpers.town import grid_graph
from tests.helpers.truth import model_of


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(nuts, "SECONDS_BETWEEN_REPORTS", 0)
    random = np.random.default_rng(0)
    return model_of("glm", grid_graph(6), random.poisson(6.0, 36) * 1.0, np.full(36, 6.0), random.normal(size=(36, 1)))


def test_progress_rises_to_the_end_and_nothing_is_printed(model, capfd):
    reports = []
    nuts.sample(model, lambda share, stage: reports.append((share, stage)))
    assert reports[0] == (0, "Compiling the model")
    shares = [share for share, stage in reports if stage == "Sampling"]
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_gives_no_result_from_the_draws_so_far(model, monkeypatch):
    monkeypatch.setattr(nuts, "FIRST_DRAWS", 200_000)
    usual, shares = signal.getsignal(signal.SIGINT), []

    def press_once(share, stage):
        if share > 0.005:
            shares.append(share)
            if len(shares) == 1:
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        nuts.sample(model, press_once)
    assert shares[-1] < 0.5
    assert signal.getsignal(signal.SIGINT) is usual
