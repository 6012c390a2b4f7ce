"""Counts by area and month with a known truth, for the tests and the validation script."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.city.city import CrimeType, Measure

FIRST_YEAR = 2019


def monthly_means(city, random, per_year, years=6, noise=0.25, slopes=0.0, log_risk=None):
    """With city-wide shocks, seasons, and noise both by area and year and by area and month. A row per month."""
    size, months = len(city.areas), np.arange(12 * years)
    log_risk = random.normal(0, 0.6, size) if log_risk is None else log_risk
    city_wide = random.normal(0, 0.15, years).repeat(12) + random.normal(0, 0.1, len(months)) - 0.003 * months
    city_wide += 0.3 * np.sin(2 * np.pi * (months - 3) / 12)
    local = random.normal(0, noise, (years, size)).repeat(12, axis=0) + random.normal(0, noise, (len(months), size))
    trend = np.outer((months - months.mean()) / 12, slopes * np.ones(size))
    means = people(city) * np.exp(log_risk + city_wide[:, None] + local + trend)
    return per_year / 12 * means / means.mean()


def planted_spots(city, random, per_year, clustered, years=6):
    """A twentieth of the areas have twice the rate and gain 20% a year, and as many are the opposite.

    Returns 1, -1 or 0 for each area, and the monthly means.
    """
    order = np.argsort(city.centroids @ random.normal(size=2)) if clustered else random.permutation(len(city.areas))
    truth = np.zeros(len(order))
    truth[order[: len(order) // 20]], truth[order[-(len(order) // 20) :]] = 1, -1
    log_risk = np.log(2) * truth + random.normal(0, 0.2, len(truth))
    return truth, monthly_means(city, random, per_year, years, 0.15, np.log(1.2) * truth, log_risk)


def people(city):
    return city.values.filter(["population", "jobs"]).sum(axis=1).to_numpy()


def with_incidents(city, counts, random, sensitive=False, victims=1):
    """The city with one crime type, "Planted". `counts` has a row per month; `victims` is the mean rows per event."""
    month, area = np.divmod(np.repeat(np.arange(counts.size), counts.ravel().astype(int)), counts.shape[1])
    starts = (np.datetime64(f"{FIRST_YEAR}-01") + np.arange(len(counts) + 1)).astype("datetime64[D]")
    day = starts[month] + (random.random(len(month)) * np.diff(starts).astype(int)[month]).astype(int)
    rows = pd.DataFrame({"type": "Planted", "time": day.astype("datetime64[s]"), "area": area, "flagged": False})
    rows = rows.assign(concerns=np.uint8(0), longitude=np.nan, latitude=np.nan)
    span = (date(FIRST_YEAR, 1, 1), (starts[-1] - np.timedelta64(1, "D")).item())
    return replace(
        city,
        incidents=rows.assign(weight=random.geometric(1 / victims, len(rows))).astype({"type": "category"}),
        counts=None,
        crime_types={"Planted": CrimeType(("Planted",), sensitive, (span,))},
        tally={"Planted": {"counted": len(rows)}},
    )


def with_yearly_measures(city, series, first_year=FIRST_YEAR):
    """The city with only these measures beside its exposure. Each has a row per year and a column per area."""
    years, size = next(iter(series.values())).shape
    periods = pd.period_range(str(first_year), periods=years, freq="Y").repeat(size)
    cells = pd.DataFrame(
        {"start": periods.start_time, "end": periods.end_time.normalize(), "area": [*range(size)] * years}
    )
    history = pd.concat([cells.assign(name=name, value=values.ravel()) for name, values in series.items()])
    kept = [name for name in ("population", "jobs") if name in city.measures]
    if city.measure_history is not None:
        history = pd.concat([history, city.measure_history[city.measure_history["name"].isin(kept)]])
    return replace(
        city,
        values=city.values[kept].assign(**{name: values[-1] for name, values in series.items()}),
        measures={name: city.measures[name] for name in kept} | {name: Measure(name) for name in series},
        measure_history=history.astype({"name": str}).astype({"name": "category"}),
    )


def trending_covariates(city, random, count=64, years=5):
    """Unrelated to any crime: a level, a trend and a random walk in each area. In half, neighbors trend alike."""
    size, time = len(city.areas), np.arange(years)[:, None] - (years - 1) / 2
    distances = np.linalg.norm(city.centroids[:, None] - city.centroids, axis=2)
    blur = np.exp(-((distances / np.quantile(distances, 0.03)) ** 2))
    blur /= np.linalg.norm(blur, axis=1, keepdims=True)
    series = {}
    for number in range(count):
        level, trend = random.normal(size=(2, size)) @ (blur.T if number % 2 else np.eye(size))
        series[f"x{number}"] = level + (0.2 + 0.3 * trend) * time + random.normal(0, 0.1, (years, size)).cumsum(axis=0)
    return series
