"""Days and hours, and each week's usual range."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from spatialcrime import Question, import_city, when
from spatialcrime.analyses.when.week_hours import by_day_and_hour, peak_days, peak_hours
from spatialcrime.engine.seasonal import negative_binomial_band, season, usual_band
from spatialcrime.errors import FitError, InputError
from spatialcrime.filters import NO_FILTER, Filter
from tests.helpers.town import IDS, offenses


def grid_of(report):
    return np.array(list(report.details["grid"].values()))


def test_a_window_is_spread_minute_by_minute():
    random = np.random.default_rng(0)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(10**5, size=60), "min")
    rows = pd.DataFrame({"time": times, "duration": random.integers(0, 3000, 60), "weight": random.integers(1, 3, 60)})
    expected = np.zeros((7, 24))
    for time, duration, weight in rows.to_numpy():
        minutes = pd.date_range(time, periods=max(duration, 1), freq="min")
        np.add.at(expected, (minutes.day_of_week, minutes.hour), weight / len(minutes))
    np.testing.assert_allclose(by_day_and_hour(rows.assign(timed=1.0)), expected, atol=1e-8)


@pytest.mark.parametrize(
    "ending",
    [
        lambda end: {"End Date": end},
        lambda end: {"End Date": end.dt.strftime("%m/%d/%Y"), "End Time": end.dt.strftime("%H%M")},
        lambda end: {"Time To": end.dt.strftime("%I:%M %p")},
    ],
)
def test_an_end_is_read_however_it_is_written(town, empty_home, ending):
    rows = offenses(np.arange(52) % 36).assign(
        **{"Date Occurred": pd.date_range("2024-01-07 22:00", periods=52, freq="7D")}
    )
    import_city("Town", town.sources(rows.assign(**ending(rows["Date Occurred"] + pd.Timedelta(hours=4)))))
    grid = grid_of(when(Question("Town", start="2024-01-01")))
    assert [*grid[6, 22:], *grid[0, :2], grid.sum()] == [13, 13, 13, 13, 52]


@pytest.mark.parametrize("placeholder", ["00:00", "00:01", "12:00"])
def test_a_placeholder_is_no_peak(town, empty_home, placeholder):
    rows = offenses(np.arange(4000) % 36, last="2024-12-31 23:00")
    rows.loc[::4, "Date Occurred"] = rows["Date Occurred"].dt.normalize() + pd.Timedelta(f"{placeholder}:00")
    import_city("Town", town.sources(rows))
    found = when(Question("Town"))
    hours = grid_of(found).sum(axis=0)
    assert (found.details["peak_hours"], hours.max() < 1.15 * hours.mean()) == (None, True)
    assert found.details["untimed"] == pytest.approx(1000, abs=15)


def test_dates_alone_have_weeks_and_no_grid(town, empty_home):
    rows = offenses(np.arange(732) % 36)
    import_city("Town", town.sources(rows.assign(**{"Date Occurred": rows["Date Occurred"].dt.date})))
    found = when(Question("Town"))
    assert (found.details["grid"], found.headline) == (
        None,
        "Burglary. Most incidents have no time of day, or a window of a week or more.",
    )
    assert found.details["weeks"][-1]["count"] == (rows["Date Occurred"] >= "2024-12-25").sum()


def test_a_place_has_its_own_and_a_small_one_no_sensitive_ones(town, empty_home):
    areas = np.arange(1440) % 36
    rows = offenses(areas).assign(District=1 + areas // 18, Domestic=np.arange(1440) % 5 == 0)
    import_city("Town", town.sources(rows, offenses(areas, "Rape").assign(District=1, Domestic=False)))
    question = Question("Town", "Burglary")
    assert grid_of(when(question, district="2nd")).sum() == pytest.approx(720)
    small = when(question, area=IDS[3])
    assert grid_of(small).sum() == pytest.approx(((areas == 3) & ~rows["Domestic"]).sum())
    assert "leave out 288 sensitive records" in small.text
    with pytest.raises(FitError, match="is sensitive"):
        when(Question("Town", "Rape"), area=IDS[3])
    with pytest.raises(InputError, match="Choose from: District 1, District 2"):
        when(question, district="3")


def test_peaks_are_found_and_seldom_made_up():
    random = np.random.default_rng(0)
    flat = random.poisson(0.6, (400, 7, 24))
    assert np.mean([bool(peak_hours(grid, NO_FILTER)) for grid in flat]) < 0.05
    october = ((date(2017, 10, 1), date(2017, 10, 31)),)
    months = random.poisson(np.array([5, 5, 4, 4, 4, 4, 5])[:, None] * 8, (4000, 7, 24))
    assert np.mean([bool(peak_days(grid, NO_FILTER, october)) for grid in months]) < 0.05
    nights = flat[0] + 3 * np.isin(range(24), [22, 23, 0, 1])
    assert peak_hours(nights, NO_FILTER).first == 22
    assert peak_hours(flat[0] * (np.arange(24) < 8), Filter(hours="0-8")) is None


def test_the_band_is_the_negative_binomials():
    means = np.array([0.01, 0.4, 3, 40, 900])
    band = negative_binomial_band(means, 2.5, 0.95)
    assert [band.lower.tolist(), band.upper.tolist()] == stats.nbinom(means / 1.5, 0.4).ppf([[0.025], [0.975]]).tolist()


@pytest.mark.parametrize(("rate", "size"), [(1, 1000), (15, 30), (400, 100)])
def test_the_band_follows_the_season_and_holds_19_weeks_in_20(rate, size):
    random, inside = np.random.default_rng(rate), []
    true = 1 + 0.4 * np.sin(2 * np.pi * 7 * np.arange(260) / 365.25)
    for _ in range(20):
        counts = random.poisson(rate * true * random.gamma(size, 1 / size, 260)).astype(float)
        band = usual_band(counts, factors := season(counts, 7), 52, 6)
        inside += list((band.lower <= counts)[-104:] & (counts <= band.upper)[-104:])
    assert 0.93 < np.mean(inside) < (0.995 if rate == 1 else 0.975)
    assert np.abs(factors - true).mean() < 0.3 / np.sqrt(rate) + 0.02
    assert season(counts[:100], 7) is None
