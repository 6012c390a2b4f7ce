"""Measures -> their values at the dates asked about -> standardized covariates, with gaps filled and marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import City, Measure, Span
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.model import Covariate
from spatialcrime.errors import FitError, InputError
from spatialcrime.text import listed, squash

# Race and ethnicity, and the diversity index made from them, are left out on purpose.
DEFAULT_ROLES = (
    "income",
    "unemployment",
    "poverty",
    "vacancy",
    "bachelors",
    "outlets",
    "deprivation",
    "policing",
)
_RACE_WORDS = (
    r"white|wht|black|blk(?!grp)|african|asian|hisp|latin|native|indian|pacific|minority|minrty|\brac(e|ial)|ethnic"
    r"|diversity|herf|b0[23]00"
)
MOST_DEFAULTS, MOST_COVARIATES = 4, 40
HIGH_CORRELATION = 0.7
# A few areas without any crime would send an unrestrained was-missing term to minus infinity.
WAS_MISSING_PRIOR_VARIANCE = 1.0
HIGH_VIF = 5.0


@dataclass(frozen=True)
class Covariates:
    terms: tuple[Covariate, ...]
    """The chosen measures, then a was-missing term for each distinct pattern of gaps."""
    steps: dict[str, float]
    """One standard deviation of each chosen measure: in its own unit, or of log(1 + value) if it is skewed."""
    missing: pd.DataFrame
    """A row per area and a column per chosen measure."""
    was_missing: dict[str, list[str]]
    """Each was-missing term, and the measures that it stands for."""


def name_measure(city: City, wanted: str) -> str:
    """Finds a measure by its name, its kind or its label, in any case."""
    if wanted in city.measures:
        return wanted
    key = squash(wanted)
    found = [name for name, measure in city.measures.items() if key in (squash(name), squash(measure.label))]
    if name := next(iter(found), None) or (key and city.measure_for(key)):
        return name
    raise InputError(f'{city.name} has no measure "{wanted}". It has: {listed(city.measures, 40)}.')


def default_covariates(city: City) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in filter(None, map(city.measure_for, DEFAULT_ROLES)):
        values = city.values[name]
        usable = values.nunique() > 2 and values.notna().mean() >= 0.75
        if usable and all(abs(values.corr(city.values[other])) <= HIGH_CORRELATION for other in chosen):
            chosen.append(name)
    return tuple(chosen[: min(MOST_DEFAULTS, len(city.areas) // 10)])


def is_about_race(name: str, measure: Measure) -> bool:
    return bool(re.search(_RACE_WORDS, f"{name} {measure.label}".lower().replace("_", " ")))


def prepare_covariates(
    city: City, measures: pd.DataFrame, names: tuple[str, ...], observed: np.ndarray, fill: bool
) -> Covariates:
    """Standardized over the `observed` rows of `measures`. Without `fill`, the caller leaves out those with gaps."""
    if len(names) > MOST_COVARIATES:
        raise FitError(f"{len(names)} factors were chosen, and the limit is {MOST_COVARIATES}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise FitError(f"{city.measures[twice[0]].label} is listed twice. Remove one.")
    missing = measures[list(names)].isna()
    borders = build_graph(city, Neighbors())
    terms, steps = [], {}
    patterns: dict[bytes, tuple[np.ndarray, list[str]]] = {}
    for name in names:
        measure, values = city.measures[name], measures[name].to_numpy()
        values = np.log1p(values) if measure.skewed else values
        known = values[observed & np.isfinite(values)]
        if len(known) < 2 or np.ptp(known) <= 1e-12 * np.abs(known).max():
            raise FitError(f"{measure.label} is the same in every area, so it cannot explain anything. Remove it.")
        steps[name] = float(known.std(ddof=1))
        terms.append(Covariate(name, _filled((values - known.mean()) / steps[name], borders)))
        if fill and (gaps := missing[name].to_numpy() & observed).any():
            patterns.setdefault(gaps.tobytes(), (gaps, []))[1].append(name)

    _check_distinct(city, terms, observed if fill else observed & ~missing.any(axis=1).to_numpy())
    was_missing = {f"{lacking[0]}_missing": lacking for _, lacking in patterns.values()}
    for name, (gaps, _) in zip(was_missing, patterns.values(), strict=True):
        terms.append(Covariate(name, gaps.astype(float), WAS_MISSING_PRIOR_VARIANCE, is_measure=False))
    return Covariates(tuple(terms), steps, missing, was_missing)


def _filled(values: np.ndarray, borders: Graph) -> np.ndarray:
    """Gaps take their border neighbors' mean, working inward; a component with no value at all takes the city's."""
    values = values.reshape(-1, borders.size).T
    while True:
        known = np.isfinite(values)
        donors = borders.adjacency @ known.astype(float)
        reachable = ~known & (donors > 0)
        if not reachable.any():
            return np.nan_to_num(values).T.ravel()
        values = np.where(reachable, borders.adjacency @ np.nan_to_num(values) / donors.clip(min=1), values)


def _check_distinct(city: City, terms: list[Covariate], rows: np.ndarray) -> None:
    if terms and rows.sum() < 2 * (len(terms) + 1):
        raise FitError(f"{rows.sum()} areas are too few for {len(terms)} factors. Choose fewer.")
    earlier = np.ones((rows.sum(), 1))
    for term in terms:
        values = term.values[rows]
        weights = np.linalg.lstsq(earlier, values)[0]
        if (values - earlier @ weights).std() < 0.01:
            others = [
                city.measures[t.name].label for t, weight in zip(terms, weights[1:], strict=False) if abs(weight) > 0.01
            ]
            raise FitError(
                f"{city.measures[term.name].label} duplicates {' and '.join(others) or 'the city-wide average'}, "
                "so their effects cannot be told apart. Remove one."
            )
        earlier = np.column_stack([earlier, values])


def values_during(city: City, periods: Sequence[Sequence[Span]], fill: bool = True) -> pd.DataFrame:
    """Every measure, with a row per area of one period and then of the next.

    Where a table has nothing for those dates, an area takes its nearest value in time, or none without `fill`.
    """
    values = pd.concat([city.values] * len(periods), ignore_index=True)
    if city.measure_history is None or not all(periods):
        return values
    for name, rows in city.measure_history.groupby("name", observed=True):
        table = rows.pivot(index=["start", "end"], columns="area", values="value").reindex(columns=city.areas.index)
        first, last = (table.index.get_level_values(edge).to_numpy("datetime64[D]").astype(int) for edge in (0, 1))
        known, averages = table.notna().to_numpy(), []
        for spans in periods:
            edges = np.array(spans, "datetime64[D]").astype(int)
            # Below one, this says how far apart they are.
            days = np.minimum(last, edges[:, 1:]) - np.maximum(first, edges[:, :1]) + 1
            weights = days.clip(min=0).sum(axis=0)[:, None] * known
            with np.errstate(invalid="ignore"):
                average = np.nansum(weights * table.to_numpy(), axis=0) / weights.sum(axis=0)
            nearest = np.where(known, days.max(axis=0)[:, None], -np.inf).argmax(axis=0)
            averages.append(np.where(np.isnan(average) & fill, table.to_numpy()[nearest, city.areas.index], average))
        values[name] = np.concatenate(averages)
    return values


def correlations(covariates: tuple[Covariate, ...], rows: np.ndarray) -> pd.DataFrame:
    """The covariates' correlations as the model sees them: transformed, with gaps filled."""
    return pd.DataFrame({c.name: c.values[rows] for c in covariates if c.is_measure}).corr()


def variance_inflation(correlation: pd.DataFrame) -> pd.Series:
    return pd.Series(np.linalg.inv(correlation).diagonal(), correlation.index)
