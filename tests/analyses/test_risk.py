"""From a question to a result: defaults, awkward areas, planted truth and refusals."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from spatialcrime.engine.diagnostics import score_gain
from spatialcrime.errors import SpatialCrimeError
from spatialcrime.importing.built_in.demo import CRIMES, SEED, TIE_CUTOFF, simulate
from spatialcrime.question.model_data import prepare_model_data
from spatialcrime.question.question import Question
from spatialcrime.results.answer import fit_model, result_of
from spatialcrime.results.result import ABOVE, BELOW, Bar
from spatialcrime.views import sentences, tables
from spatialcrime.views.layers import LAYERS, build_layer
from spatialcrime.views.spreadsheet import to_csv
from tests.helpers.town import offenses


def result_for(city, **fields):
    data = prepare_model_data(city, Question(city.name, **fields))
    return result_of(data, fit_model(data))


def test_the_demo_city_is_the_same_every_time(demo):
    pd.testing.assert_frame_equal(simulate("Demo City", SEED)[0].incidents, demo[0].incidents)


def test_defaults(demo):
    assert prepare_model_data(demo[0], Question("Demo City")).question == Question(
        "Demo City",
        ("Assault",),
        date(2025, 1, 1),
        date(2025, 12, 31),
        covariates=("income", "unemployment", "vacancy", "liquor_outlets"),
        exposure="residents+jobs",
        family="poisson",
    )


@pytest.mark.parametrize("crime", ["Burglary", "Robbery", "Theft"])
def test_planted_slopes_and_risks_are_found(demo, crime):
    city, truth = demo
    result = result_for(city, crimes=crime, start="2023-01-01", end="2023-12-31")
    for name, (mean, sd, _, _) in result.coefficients.iloc[1:].iterrows():
        assert mean == pytest.approx(CRIMES[crime].slopes.get(name, 0), abs=3 * sd)
    areas, true_mean = result.flagged(), truth[crime][3]
    true_risk = true_mean / areas["expected"]
    assert (areas["fitted"] - true_mean).abs().mean() < 0.9 * (areas["observed"] - true_mean).abs().mean()
    assert (areas["flag"] == ABOVE).sum() >= 10
    assert (true_risk[areas["flag"] == ABOVE] > 1.5).mean() > 0.92
    assert (true_risk[areas["flag"] == BELOW] < 1 / 1.5).mean() > 0.92


def test_commuting_ties_help_only_where_they_were_planted(demo):
    def gain(crime):
        question = Question("Demo City", crime, "2020-01-01", "2025-12-31")
        fits = [
            fit_model(prepare_model_data(demo[0], replace(question, neighbors=n)))
            for n in (f"commuting:{TIE_CUTOFF}", "border")
        ]
        return score_gain(*fits)

    planted, absent = gain("Assault"), gain("Theft")
    assert (planted.gain > 0, planted.is_clear) == (True, True)
    assert absent.gain < 0


@pytest.mark.parametrize("layer", LAYERS)
def test_legends_hold_still_as_neighbors_change(demo, layer):
    border, commuting = (result_for(demo[0], neighbors=rule) for rule in ("border", "commuting:2"))
    first, second = (build_layer(layer, r, r.flagged(), border.flagged(), Bar()) for r in (border, commuting))
    assert (first.labels, first.colors) == (second.labels, second.colors)
    assert len(set(first.labels)) == len(first.colors) > second.classes.max()


def test_areas_with_few_or_no_people(town):
    table = town.table.copy()
    table.loc[:1, "population"] = [0, 17]
    result = result_for(town.build(table=[table]))
    areas = result.flagged()
    assert areas["fitted"][:2].isna().tolist() == [True, False]
    assert areas["risk"][:3].isna().tolist() == [True, True, False]
    assert areas["flag"][1] == ""
    assert tables.ranked_areas(areas)["Rank"].count() == 34
    assert result.total == town.counts.sum()
    assert sentences.footnotes(result, areas) == [
        f"The model leaves out 1 area with no residents, holding {town.counts[0]} of the {result.total} incidents.",
        "No risk, flag or rank is given for 1 area with under 100 residents, "
        f"holding {town.counts[1]} of the {result.total} incidents.",
    ]


def test_much_crime_in_areas_left_out_is_announced(town):
    table = town.table.assign(population=town.table["population"].mask(town.table.index < 4, 0))
    assert sentences.warnings(result_for(town.build(table=[table]))) == [
        f"The model leaves out 4 areas with no residents, holding {town.counts[:4].sum()} of the 342 incidents."
    ]


def test_complete_cases_are_named_and_their_incidents_counted(town):
    city = town.build(table=[town.table.assign(income=town.table["income"].mask(town.table.index == 0))])
    result = result_for(city, complete_cases=True)
    assert "complete areas only" in sentences.provenance(result)
    assert "complete areas only" in sentences.full_provenance(result)
    assert sentences.footnotes(result, result.flagged()) == [
        f"The model leaves out 1 area with a missing factor, holding {town.counts[0]} of the 342 incidents."
    ]


def test_a_missing_covariate_is_filled_from_neighbors_and_marked(town):
    city = town.build(table=[town.table.assign(income=town.table["income"].mask(town.table.index == 0))])
    income, was_missing = prepare_model_data(city, Question("Town")).regression.covariates
    assert income.values[0] == pytest.approx(income.values[[1, 6, 7]].mean())
    assert np.flatnonzero(was_missing.values).tolist() == [0]
    assert np.flatnonzero(result_for(city).areas["filled_in"]).tolist() == [0]
    assert len(prepare_model_data(city, Question("Town", complete_cases=True)).regression.observed) == 35


def test_much_unplaced_crime_is_announced(town):
    rows = town.incidents.copy()
    rows.loc[rows.index % 4 == 0, "Latitude"] = np.nan
    result = result_for(town.build(rows))
    assert "The map lacks 25%" in sentences.warnings(result)[0]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"crimes": "Arson"}, "fewer than 10 incidents"),
        ({"crimes": "Arson", "start": "2024-06-01", "end": "2024-06-02"}, "fewer than 10 incidents"),
        ({"crimes": "Rape"}, "cannot be mapped"),
        ({"crimes": "Incest"}, "most of its records have no location"),
        ({"crimes": "Fraud"}, "fewer than 3 areas"),
        ({"crimes": "Burglery"}, "Choose from: Burglary"),
        ({"covariates": ["flat"]}, "flat is the same in every area"),
        ({"covariates": ["income", "thousands"]}, "thousands duplicates Median household income"),
        ({"covariates": ["income", "INCOME"]}, "listed twice"),
        ({"covariates": ["wealth"]}, 'no measure "wealth"'),
        ({"neighbors": "commuting:3"}, "no commuting data"),
        ({"start": "2019-01-01", "end": "2019-12-31"}, "unknown, not zero"),
        ({"start": "2024-09-01", "end": "2024-01-01"}, "starts .* after it ends"),
        ({"model": "magic"}, "Choose from: leroux"),
    ],
)
def test_questions_without_an_answer_get_a_reason(town, fields, message):
    unplaced = offenses([0] * 30, "Rape").assign(Latitude=0, Longitude=0)
    withheld = offenses(np.arange(72) % 36, "Incest")
    withheld.loc[12:, "Latitude"] = np.nan
    rows = pd.concat([town.incidents, offenses([1, 2, 3], "Arson"), offenses([5] * 40, "Fraud"), unplaced, withheld])
    city = town.build(rows, table=[town.table.assign(flat=3, thousands=town.table["income"] / 1000)])
    with pytest.raises(SpatialCrimeError, match=message):
        result_for(city, **{"crimes": "Burglary"} | fields)


def test_a_covariate_that_only_marks_empty_areas_is_refused(town):
    counts = np.where(town.table.index < 4, 0, town.counts)
    city = town.build(table=[town.table.assign(calls=counts, park=counts == 0).astype({"park": int})], counts=["calls"])
    with pytest.raises(SpatialCrimeError, match=r"too few incidents|did not settle"):
        result_for(city, covariates=["park"])


def test_a_question_survives_its_url():
    question = Question("A&B", ("x, y", "z"), "2020-01-01", None, "commuting:4", (), "none", "bym", "negbin", True)
    assert Question.from_parameters(question.to_parameters()) == question


def test_sentences_and_csv():
    assert sentences.association("Income", "this is $5 higher", 0.8, 0.7, 0.95) == (
        "Income: where this is $5 higher, crime is 20% lower (likely 5% to 30%)."
    )
    assert "no clear link" in sentences.association("Income", "this is $5 higher", 1.1, 0.99, 1.3)
    table = pd.DataFrame({"Area": ["=1+1", "@x", "Świerczów"], "Residual": [-1.5, 0, 1]})
    lines = to_csv(table, "-City").decode("utf-8-sig").splitlines()
    assert lines[1:] == ["'=1+1,-1.5,'-City", "'@x,0,'-City", "Świerczów,1,'-City"]
