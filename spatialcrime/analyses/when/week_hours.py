"""Incidents over the hours of the week, and the stretches that hold clearly more than their share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from spatialcrime.city.city import Span
from spatialcrime.city.records import HOURS
from spatialcrime.filters import Filter

WEEK_MINUTES = 60 * HOURS
PEAK_HOURS, PEAK_DAYS = 4, 2
FALSE_SHARE = 0.05


@dataclass(frozen=True)
class Peak:
    first: int
    """The hour, or the day from Monday, that it begins with."""
    length: int
    share: float
    even_share: float


def by_day_and_hour(rows: pd.DataFrame) -> np.ndarray:
    """Each incident is spread evenly from its start to its end (aoristic weighting).

    A placeholder time counts for its share of real ones, and a window of a week or more for nothing.
    """
    minutes = np.broadcast_to(rows.get("duration", 0), len(rows)).clip(min=1)
    weights = (rows["weight"] * rows["timed"]).to_numpy(float) * (minutes < WEEK_MINUTES) / minutes
    # January 1, 1970 was a Thursday.
    starts = (rows["time"].to_numpy().astype("datetime64[m]").view(np.int64) + 3 * 24 * 60) % WEEK_MINUTES
    ends = starts + minutes.clip(max=WEEK_MINUTES)
    steps = np.bincount(starts, weights, 2 * WEEK_MINUTES) - np.bincount(ends, weights, 2 * WEEK_MINUTES)
    return steps.cumsum().reshape(2, 7, 24, 60).sum(axis=(0, 3)).round(9).clip(min=0)


def peak_hours(grid: np.ndarray, only: Filter) -> Peak | None:
    return _peak(grid.sum(axis=0), np.array(only.keeps_hour), PEAK_HOURS)


def peak_days(grid: np.ndarray, only: Filter, spans: tuple[Span, ...]) -> Peak | None:
    """A month has five of some days and four of the others."""
    days = np.bincount(
        [(first.weekday() + n) % 7 for first, last in spans for n in range((last - first).days + 1)], minlength=7
    )
    return _peak(grid.sum(axis=1), days * only.keeps_day, PEAK_DAYS)


def _peak(counts: np.ndarray, exposure: np.ndarray, length: int) -> Peak | None:
    """The best run of a cycle, unless the best of so many could be chance. A filter leaves some without `exposure`."""
    runs = (np.arange(len(counts))[:, None] + np.arange(length)) % len(counts)
    runs, total = runs[exposure[runs].all(axis=1)], counts[exposure > 0].sum()
    if len(runs) < 2 or not total:
        return None
    inside, even = counts[runs].sum(axis=1), exposure[runs].sum(axis=1) / exposure.sum()
    best = (inside / even).argmax()
    is_clear = betainc(inside[best], total - inside[best] + 1, even[best]) < FALSE_SHARE / len(runs)
    return Peak(int(runs[best, 0]), length, float(inside[best] / total), float(even[best])) if is_clear else None
