"""Recent change: the counts and what is flagged."""

from datetime import date

import numpy as np
import pytest
from scipy import stats

from spatialcrime import Question, import_city, recent
from spatialcrime.analyses.recent import view
from spatialcrime.analyses.recent.counting import recent_by_area
from spatialcrime.analyses.recent.swings import NO_NOISE, clear_changes
from spatialcrime.errors import FitError
from spatialcrime.runner import Runner
from tests.helpers.town import offenses
from tests.helpers.trends import monthly_means, with_incidents

TASK = recent_by_area(Question("Simulated"))


def test_the_counts_are_those_of_the_dates(demo):
    rows = demo[0].incidents.query("type == 'Theft'")
    report = Runner(demo[0]).need(recent_by_area(Question("Demo City", "Theft", end="2024-03-05")))
    assert report.today == date(2024, 3, 5)
    dates = [("2024-02-28", "2024-02-21", "2023-02-27"), ("2024-02-07", "2024-01-10", "2023-02-06")]
    dates.append(("2024-01-01", "2023-10-28", "2023-01-01"))
    starts = [(now, then) for now, *earlier in dates for then in earlier]
    for change, (now, then) in zip(report.comparisons, starts, strict=True):
        assert (str(change.dates[0]), str(change.earlier_dates[0])) == (now, then)
        for side, (first, last) in (("now", change.dates), ("earlier", change.earlier_dates)):
            inside = rows[rows["time"].dt.date.between(first, last)]
            assert getattr(change, side).whole_city == len(inside)
            assert getattr(change, side).lower.tolist() == np.bincount(inside["area"], minlength=600).tolist()


def test_without_noise_it_is_the_binomial_test_with_benjamini_and_hochbergs_rule():
    random = np.random.default_rng(0)
    now, earlier = random.poisson(np.where(np.arange(200) < 20, 45, 20)), random.poisson(20, 200)
    p = stats.false_discovery_control([stats.binomtest(a, a + b).pvalue for a, b in zip(now, earlier, strict=True)])
    flags = clear_changes(now, earlier, NO_NOISE)
    assert flags.tolist() == (np.sign(now - earlier) * (p <= 0.05)).tolist()
    assert (flags[:20] == 1).sum() > 5


def test_noise_bunches_and_city_wide_shocks_flag_hardly_any_area(demo):
    flagged = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        city = with_incidents(demo[0], random.poisson(monthly_means(demo[0], random, 80, 3)), random, victims=1.4)
        flagged += [change.flags.any() for change in Runner(city).need(TASK).comparisons]
    assert np.mean(flagged) <= 0.1


def test_a_spike_and_a_city_wide_rise_are_flagged(demo):
    random, means = np.random.default_rng(0), np.full((24, 600), 4.0)
    means[-1] *= 1.5
    means[-1, 17] = 45
    changes = Runner(with_incidents(demo[0], random.poisson(means), random)).need(TASK)
    usual = next(iter(view.comparable(changes).values()))
    assert np.flatnonzero(usual.flags).tolist() == [17]
    assert "a rise beyond chance. 1 area rose beyond chance" in view.finding(changes, usual)


def test_dates_outside_the_record_are_unknown(town):
    import_city("Short", town.sources())
    found = recent(Question("Short")).details["comparisons"]
    assert [c["city"]["earlier"] is None for c in found] == [False, True, False, True, True, True]
    with pytest.raises(FitError, match="too short"):
        recent(Question("Short", end="2024-01-09"))
    with pytest.raises(FitError, match="needs dated incidents"):
        recent(Question("St. Louis region"))


def test_records_dated_by_month_have_no_weeks(town):
    rows = offenses(np.arange(2400) % 36, first="2023-01-01")
    import_city("Monthly", town.sources(rows.assign(**{"Date Occurred": rows["Date Occurred"].dt.strftime("%Y-%m")})))
    report = recent(Question("Monthly"))
    assert [(c["window"], c["city"]["flag"]) for c in report.details["comparisons"]] == [("Year to date", None)]
    assert "untested" in report.headline
