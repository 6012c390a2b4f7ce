"""Real exports, against the figures published with them."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, fit
from spatialcrime.analyses.crimes import count_crimes, crime_choices
from spatialcrime.cities.build import build_city
from spatialcrime.cities.coverage import covered_spans
from spatialcrime.errors import FitError
from spatialcrime.present.city_report import summary
from tests.shared import DATA, REAL_CITIES, needs_shared, reference_areas

pytestmark = needs_shared


def test_dc(real_city):
    city = real_city("DC")
    incidents = summary(city)["incidents"]
    assert incidents["read"] == 5735 + 9240 + 7508 + 1351
    assert set(incidents["left_out"]) == {"repeated in another file"}
    assert city.values["income"].isna().sum() == 83
    assert city.values["jobs"].sum() == 220_857
    assert city.areas["district"].nunique() == 7
    assert fit(Question("DC", "assault", neighbors="commuting:3")).areas["fitted"].notna().sum() > 560


def test_dc_measures_and_counts_match_the_reference():
    sources = replace(REAL_CITIES["DC"], incidents=[DATA / "dc/incidents_2019_2025_assault.csv.gz"])
    city = build_city("DC", replace(sources, place="coordinates", date="REPORT_DATE"))
    reference = reference_areas("dc_assault")
    values = (
        city.values.set_axis(city.areas["id"])
        .assign(y=count_crimes(city, ("Assault",), date(2019, 1, 1), date(2024, 12, 31)).per_area)
        .loc[reference.index]
    )
    for name in ("unemployment", "bachelors", "diversity"):
        np.testing.assert_allclose(
            (values[name] - values[name].mean()) / values[name].std(), reference[name], atol=1e-6
        )
    assert values["y"].sum() == pytest.approx(reference["y"].sum(), rel=0.015)
    assert values["y"].corr(reference["y"]) > 0.99


def test_st_louis(real_city):
    city = real_city("St. Louis")
    incidents = summary(city)["incidents"]
    assert incidents["read"] == 46_742 == incidents["counted"] + sum(incidents["left_out"].values())
    assert incidents["read"] - incidents["left_out"]["withdrawn"] == 45_464
    assert city.crime_types["HOMICIDE"].spans == ((date(2018, 1, 1), date(2018, 12, 31)),)
    assert 12 <= sum(choice.is_group for choice in crime_choices(city).values()) <= 20
    assert fit(Question("St. Louis", "Robbery", neighbors="commuting:5", model="bym")).total > 1400
    with pytest.raises(FitError, match="cannot be mapped"):
        fit(Question("St. Louis", "RAPE -- FORCIBLE"))


def test_late_reports_do_not_extend_a_monthly_export():
    rows = pd.read_csv(DATA / "st_louis/incidents_2018.csv.gz", parse_dates=["DateOccur"])
    for month, export in rows.groupby("CodedMonth"):
        month = pd.Period(month)
        assert covered_spans(export["DateOccur"].to_numpy()) == [(month.start_time.date(), month.end_time.date())]


@pytest.mark.parametrize("model", ["leroux", "bym"])
def test_new_yorks_islands_and_pieces(real_city, model):
    real_city("New York")
    result = fit(Question("New York", "Shooting", model=model))
    assert (result.graph.pieces.max() + 1, result.graph.islands.sum()) == (7, 3)
    assert result.areas["fitted"].sum() == pytest.approx(result.total, rel=0.01)
