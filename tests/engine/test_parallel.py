import threading
import time

import numpy as np
import pytest

from spatialcrime.engine import running
from spatialcrime.engine.ep.fast import fit_fast
from spatialcrime.errors import FitError
from tests.engine.test_engines import simulated
from tests.helpers.town import grid_graph


def test_fits_side_by_side_equal_fits_in_turn():
    models = [simulated(key, grid_graph(9), seed)[0] for seed, key in enumerate(["bym", "leroux", "glm", "lag"] * 2)]
    for model, together in zip(models, running.parallel_map(fit_fast, models, None), strict=True):
        np.testing.assert_array_equal(together.risks.mean, fit_fast(model).risks.mean)


def until_stopped(begun):
    def work(item, progress):
        begun.append(item)
        if item == "bad":
            raise FitError("No answer.")
        for _ in range(3000):
            progress(0.5, "")
            time.sleep(0.01)
        begun.append("ran to its end")

    return work


def test_progress_is_reported_in_the_callers_thread_and_can_stop_everything():
    begun, callers = [], []

    def cancel(share, _):
        callers.append(threading.current_thread())
        if share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        running.parallel_map(until_stopped(begun), range(20), cancel)
    assert set(callers) == {threading.current_thread()}
    assert 0 < len(begun) <= running.FITS_AT_ONCE


def test_one_failure_stops_the_rest():
    begun = []
    with pytest.raises(FitError, match="No answer"):
        running.parallel_map(until_stopped(begun), ["bad", *range(20)], None)
    assert "ran to its end" not in begun
