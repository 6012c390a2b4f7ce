"""A panel's lines and small lattices against the full lattice, where few incidents give BYM two modes."""

import numpy as np
import pytest

from spatialcrime import Question
from spatialcrime.engine.ep import axial, lattice
from spatialcrime.engine.models.over_time import RISK
from spatialcrime.engine.panel import fit_panel
from spatialcrime.question.panel import over_time, prepare_panel
from tests.helpers.shared import needs_shared


@needs_shared
@pytest.mark.parametrize("crime", ["LARCENY-BICYCLES UNDER $500", "FORGERY", "DUI-DRVING WHILE INTOXICATED"])
def test_rare_crimes_match_the_full_lattice_from_any_start(real_city, monkeypatch, crime):
    panel = prepare_panel(real_city("St. Louis"), over_time(Question("St. Louis", crime)))
    model = panel.declared(RISK, panel.covariates(panel.question.covariates[:2]))
    fits = [fit_panel(model), fit_panel(model, near=fit_panel(panel.declared(RISK)))]
    monkeypatch.setattr(axial, "integrate", lambda propagation, _: (lattice.integrate(propagation), None))
    exact = fit_panel(model).areas
    for fit in fits:
        assert (np.abs(fit.areas.mean - exact.mean) / exact.sd).max() < 0.05
        assert np.abs(fit.areas.chance_above(1) - exact.chance_above(1)).max() < 0.02
