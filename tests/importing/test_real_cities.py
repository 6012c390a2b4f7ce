"""Real exports, against the figures published with them."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime import Question, Sources, fit, import_city, update_city
from spatialcrime.city.choices import crime_choices
from spatialcrime.city.coverage import covered_spans
from spatialcrime.errors import FitError
from spatialcrime.importing.build import build_city
from spatialcrime.question.counts import count_crimes
from spatialcrime.question.question import Selection
from spatialcrime.views.city.summary import summary
from tests.helpers.shared import DATA, REAL_CITIES, needs_shared, reference_areas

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
        .assign(y=count_crimes(city, Selection(("Assault",)), date(2019, 1, 1), date(2024, 12, 31)).estimate)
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
    assert (result.graph.components.max() + 1, result.graph.islands.sum()) == (7, 3)
    assert result.areas["fitted"].sum() == pytest.approx(result.total, rel=0.01)


def test_chicago(real_city):
    city = real_city("Chicago")
    read = {name: sum(outcomes.values()) for name, outcomes in city.tally.items()}
    assert (sum(read.values()), read["THEFT"], read["HOMICIDE"]) == (741_100, 391_820, 3316)
    incidents = summary(city)["incidents"]
    assert incidents["left_out"]["no location"] == 2552
    assert incidents["counted"] >= 0.9938 * 741_100
    assert city.values["Pop2014"].count() == 791


def test_new_yorks_tables_join_through_borough_codes():
    files = {"table": [DATA / "new_york/acs_2015.csv"], "commuting": [DATA / "new_york/lodes_within_borough.csv.gz"]}
    shootings = [DATA / "new_york/incidents_shootings.csv.gz"]
    city = build_city("New York", replace(REAL_CITIES["New York"], incidents=shootings, count="reports", **files))
    assert city.values["TotalPop"].count() == 2165
    assert "matches 1,404 of 2,166" in " ".join(city.notes)
    assert city.tally["Shooting"] == {"counted": 17_031, "further offense in a report": 21_626 - 17_031}
    assert city.warnings == []


def test_st_louis_needs_no_coordinate_system_named(real_city):
    assert build_city("St. Louis", replace(REAL_CITIES["St. Louis"], crs=None)).tally == real_city("St. Louis").tally


def test_overlapping_st_louis_exports_net_the_same(real_city, tmp_path):
    rows, whole = pd.read_csv(DATA / "st_louis/incidents_2018.csv.gz", dtype=str), real_city("St. Louis")
    paths = []
    for first, last in (("01", "09"), ("07", "12"), ("03", "03")):
        paths.append(tmp_path / f"from-{first}.csv")
        rows[rows["CodedMonth"].str[-2:].between(first, last)].to_csv(paths[-1], index=False)
    import_city("Stepwise", replace(REAL_CITIES["St. Louis"], incidents=paths[:1]))
    for path in paths[1:]:
        assert summary(update_city("Stepwise", Sources(incidents=[path])))["crimes"] == summary(whole)["crimes"]


def test_detroits_tracts():
    folder = DATA / "detroit"
    sources = Sources(
        folder / "areas.geojson",
        incidents=[folder / "incidents_rms_sample.csv"],
        table=[
            folder / "acs_tracts_2015.csv",
            folder / "acs_tracts_2017_partial.csv",
            folder / "incidents_counts_tracts.csv",
        ],
        counts=["crime_freq"],
        commuting=[folder / "lodes_tracts_2018.csv.gz"],
        districts=folder / "police_precincts.geojson",
        points=[folder / "liquor_licenses.csv"],
    )
    city = build_city("Detroit", sources)
    assert (city.tally["crime_freq"], len(city.borders), len(city.districts)) == ({"counted": 510_824}, 899, 11)
    assert summary(city)["incidents"]["read"] == 510_824 + 2000
    assert (city.incidents["area"] >= 0).mean() >= 0.994
    assert city.warnings == []


@pytest.mark.parametrize(
    ("name", "crs", "unlocated", "first_time", "place"),
    [
        ("san_francisco_socrata.csv", None, 11, "2018-12-01 00:25", (37.77, -122.42)),
        ("toronto_arcgis_hub.csv", None, 0, "2017-10-03 14:00", (43.65, -79.5)),
        ("st_louis_state_plane.csv", "ESRI:102696", 6, "2018-01-01 00:01", (38.64, -90.24)),
        ("vancouver_utm.csv", "EPSG:32610", 20, "2020-06-19 03:40", (49.27, -123.11)),
        ("police_uk_city_of_london.csv", None, 6, "2018-01-01", (51.51, -0.09)),
        ("los_angeles.xlsx", None, None, None, (34.06, -118.32)),
    ],
)
def test_other_agencies_exports(name, crs, unlocated, first_time, place):
    path = DATA / "exports" / name
    city = import_city(name, Sources(incidents=[path], hexagons=0, crs=crs))
    rows = city.incidents
    assert len(rows) == 200 == summary(city)["incidents"]["read"]
    assert rows[["latitude", "longitude"]].median().tolist() == pytest.approx(place, abs=0.05)
    if first_time:
        assert (rows["outcome"] == "no location").sum() == unlocated
        assert rows["time"].iloc[0] == pd.Timestamp(first_time)
    else:
        raw = pd.read_excel(path)
        clock = pd.to_timedelta(raw["TIME OCC"] // 100 * 60 + raw["TIME OCC"] % 100, "min")
        assert rows["time"].tolist() == (raw["DATE OCC"] + clock).tolist()
        assert set(city.crime_types) == {" ".join(name.split()) for name in raw["Crm Cd Desc"]}


def test_a_far_tail_does_not_inflate_the_fitted_total(real_city):
    real_city("St. Louis")
    question = Question("St. Louis", "AGG.ASSAULT-OTH DANG WEP/POL OFFC 1ST DEGREE", model="glm")
    with pytest.raises(FitError, match="no upper bound"):
        fit(question)
    result = fit(replace(question, family="poisson"))
    assert result.areas["fitted"].sum() == pytest.approx(result.total, rel=0.02)
