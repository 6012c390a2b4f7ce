"""Sentences say no more than the data do, and carry what undermines them."""

import re
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress, t

from spatialcrime import Question
from spatialcrime.analyses.commuting import wording as commuting_wording
from spatialcrime.analyses.commuting.sweep import Sweep, plan_sweep
from spatialcrime.analyses.commuting.verdict import PLACEBOS, Verdict
from spatialcrime.analyses.commuting.wording import advice
from spatialcrime.analyses.districts import compstat_view
from spatialcrime.analyses.districts.compstat import count_compstat
from spatialcrime.analyses.factors import wording as factor_wording
from spatialcrime.analyses.factors.wording import local_finding, meanings
from spatialcrime.analyses.recent import RecentChange, view
from spatialcrime.analyses.spots import wording
from spatialcrime.analyses.spots.classes import COLD, HOT, find_spots
from spatialcrime.city.city import Measure
from spatialcrime.engine.diagnostics import ScoreGain
from spatialcrime.errors import FitError
from spatialcrime.runner import Runner
from spatialcrime.views import sentences
from spatialcrime.views.estimates import chosen_factors
from tests.helpers.shared import needs_shared
from tests.helpers.trends import planted_spots, with_incidents

PLAIN = Question("Simulated", covariates=(), exposure="none")


def spots_in(city, counts, **options):
    return Runner(with_incidents(city, counts, np.random.default_rng(0), **options)).need(find_spots(PLAIN))


def test_recent_change_leads_with_what_is_beyond_chance(town):
    """The last four weeks equal those of a year earlier, and are half the four before."""
    random, means = np.random.default_rng(0), np.full((48, 36), 20.0)
    means[[-1, -13]] /= 2
    recent = RecentChange(PLAIN, city=with_incidents(town.build(), random.poisson(means), random))
    changes, headline = recent.found, recent.result().headline
    assert ". 28 days to Dec 31, 2022: " in headline
    assert "in the period before (−" in headline
    assert "a fall beyond chance" in headline
    assert headline.endswith("years old.")
    assert view.comparable(changes)["Last 28 days, against a year earlier"].city_flag == 0


def test_the_compstat_sheet_leads_with_what_is_beyond_chance(demo):
    """The last four weeks equal those of a year earlier, and the year to date is a third lower."""
    random, means = np.random.default_rng(0), np.full((48, 600), 1.5)
    means[-12:-1] = 1
    sheet = Runner(with_incidents(demo[0], random.poisson(means), random)).need(count_compstat(PLAIN, "Districts"))
    assert re.fullmatch(
        r"Planted\. Year to Dec 31, 2022: .* a year earlier, a fall beyond chance\. .* years old\.",
        compstat_view.headline(sheet, "a year earlier"),
    )


@pytest.mark.parametrize(("days", "age"), [(-3, ""), (14, ""), (15, "2 weeks"), (500, "16 months"), (1100, "3 years")])
def test_old_data_are_called_old(days, age):
    assert sentences.staleness(date.today() - timedelta(days)) == ([f"The data are {age} old."] if age else [])


def test_three_months_are_no_trend(town):
    spots = spots_in(town.build(), np.array([[9], [5], [5]]) * np.ones(36))
    assert spots.city_growth()[0] < 0.8
    assert wording.city_trend(spots) == "Across the city, the rate shows no clear trend."
    assert wording.figures(spots, spots.flagged())[-1][1] == "Not clear"


def test_a_clear_trend_has_the_range_of_a_regression_on_log_rates(town):
    yearly = np.array([20, 19, 15, 14, 13, 10])
    spots = spots_in(town.build(), yearly.repeat(12)[:, None] * np.ones(36))
    line = linregress(np.arange(6), np.log(yearly / [365, 366, 365, 365, 365, 366]))
    falls = 1 - np.exp(line.slope + np.array([0, 1, -1]) * t.ppf(0.975, 4) * line.stderr)
    expected = "Across the city, the rate fell {:.0%} a year (likely {:.0%} to {:.0%}).".format(*falls)
    assert wording.city_trend(spots) == expected


def test_the_areas_to_watch_have_their_counts_and_leave_out_the_cold_and_the_quiet(demo):
    random = np.random.default_rng(1)
    truth, means = planted_spots(demo[0], random, 12, clustered=True)
    counts, quiet = random.poisson(means), np.flatnonzero(truth > 0)[0]
    counts[-12:, quiet] = [1, *[0] * 11]
    spots = spots_in(demo[0], counts)
    areas = spots.flagged()
    watched = wording.watch_list(spots, areas)
    assert (areas["flag"] == COLD).any()
    assert not (areas["flag"][watched.index] == COLD).any()
    assert quiet not in watched.index
    assert areas["watch"][areas["flag"] == HOT].mean() > 0.8
    first, yearly = watched.index[0], counts.reshape(6, 12, -1).sum(axis=1)
    assert watched["2022 to 2024"][first] == " · ".join(map(str, yearly[-3:, first]))
    assert watched["Own trend a year"].str.fullmatch(r"Not clear|[+−]\d+% \([+−][\d.]+% to [+−][\d.]+%\)").all()


def test_the_areas_to_watch_have_ranges_of_a_sensitive_crime(town):
    spots = spots_in(town.build(), np.tile(np.arange(36) % 4, (36, 1)), sensitive=True)
    watched = wording.watch_list(spots, spots.flagged())
    assert len(watched)
    counts = {1: "10–14", 2: "20–24", 3: "35–39"}
    assert watched.iloc[:, 2].tolist() == [" · ".join([counts[area % 4]] * 2) for area in watched.index]


@needs_shared
def test_dc_keeps_its_hot_spots_under_commuting_ties(real_city):
    border, tied = (
        Runner(real_city("DC")).need(find_spots(Question("DC", "Assault", neighbors=rule))).flagged()["flag"] == HOT
        for rule in ("border", "commuting:3")
    )
    assert (border & tied).sum() >= 0.9 * border.sum() > 5


def test_a_half_finished_sweep_says_so(demo):
    plan = plan_sweep(demo[0], Question("", "Burglary"), [20, 30, 40])
    first, *others = plan.by_cutoff.values()
    border, outcomes = Runner(demo[0]).fit(plan.border), Runner(demo[0]).fits([first])
    begun, failed = (Sweep(plan, border, outcomes | more) for more in ({}, dict.fromkeys(others, FitError("No."))))
    assert "1 cutoff fitted so far (of 3)" in begun.stability_sentence()
    assert "1 cutoff fitted so far (of 3)" in begun.score_sentence()
    assert "1 cutoff fitted (of 3)" in failed.stability_sentence()
    assert "Always" not in set(begun.stability["Well above"])
    assert Sweep(plan, border, {}).score_sentence().startswith("No cutoff has been")


@pytest.mark.parametrize(
    ("placebos", "words"),
    [(None, "cannot check that, since they keep 70%"), ((12, 11, *[0] * (PLACEBOS - 2)), "2 of 19 sets of made-up")],
)
def test_helps_never_stands_without_a_word_on_weak_placebos(placebos, words):
    verdict = Verdict(ScoreGain(9, 4), ScoreGain(9, 4), (0.1, 0, 1), 0.7, placebos)
    assert words in commuting_wording.headline(SimpleNamespace(question=Question("", "Theft")), verdict)
    assert words in advice(verdict)


def test_a_factor_that_mirrors_another_says_so_in_its_own_sentence(demo):
    noise = np.random.default_rng(0).normal(0, 0.2 * demo[0].values["vacancy"].std(), 600)
    values = demo[0].values.assign(occupancy=100 - demo[0].values["vacancy"] + noise)
    city = replace(demo[0], values=values, measures=demo[0].measures | {"occupancy": Measure("Occupancy")})
    answer = Runner(city).fit(Question("", "Burglary", covariates=["vacancy", "occupancy", "median_age"]))
    assert chosen_factors(answer.result)["Meaning"]["vacancy"].endswith(
        "It is hard to tell from “Occupancy” (correlation −0.98)."
    )
    assert "hard to tell" not in chosen_factors(answer.result)["Meaning"]["median_age"]
    headline = factor_wording.headline(answer.result, chosen_factors(answer.result), None, {})
    assert "correlation −0.98" in headline or "overlap too much" in headline


def svc_result(lower, lowest_variance):
    return SimpleNamespace(
        question=Question("", "Theft"),
        measures={"bars": Measure("Bars")},
        coefficients=pd.DataFrame({"lower": [lower], "upper": [0.5]}, ["bars"]),
        hyperparameters=pd.DataFrame({"lower": [lowest_variance]}, ["tau2_bars"]),
        local=SimpleNamespace(mean=pd.DataFrame({"bars": [0.1, 0.4]})),
    )


@pytest.mark.parametrize(("other", "unsettled"), [(svc_result(0.1, 0.02), False), (svc_result(-0.1, 0.001), True)])
def test_a_result_that_depends_on_the_prior_says_so_in_its_own_sentence(other, unsettled):
    svc, by_bound = svc_result(0.1, 0.01), {0.1: other}
    columns = {"Factor": "Bars", "Rate ratio": 1.3, "95% low": 1.1, "95% high": 1.6, "Meaning": "Higher."}
    factors = pd.DataFrame(columns, ["bars"])
    found = [
        factor_wording.headline(svc, factors, svc, by_bound),
        local_finding(svc, svc, "bars", by_bound),
        *meanings(factors, svc, by_bound),
    ]
    assert ["depends on the prior" in sentence for sentence in found] == [unsettled] * 3
