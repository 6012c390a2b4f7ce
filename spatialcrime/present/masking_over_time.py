"""Masking for counts by area and period, by the rules of `masking`."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from spatialcrime.analyses.corroboration import CrudeRisks
from spatialcrime.analyses.crimes import shared_spans
from spatialcrime.analyses.panel import Panel
from spatialcrime.analyses.recent import Comparison, Recent, flag_areas, flag_city
from spatialcrime.analyses.spots import SpotFits, city_trend, fit_spots
from spatialcrime.cities.city import City, Span
from spatialcrime.cities.offenses import HIDDEN
from spatialcrime.inference.fit import Progress, Risks
from spatialcrime.neighbors.rules import Neighbors, build_graph
from spatialcrime.present.masking import blurred, scope_of, statuses, with_rows
from spatialcrime.present.result import Scope
from spatialcrime.present.spots import Spots


def public_panel(panel: Panel) -> Panel:
    hidden = np.isin(panel.counts, HIDDEN) & panel.overall.sensitive
    if not hidden.any():
        return panel
    counts = np.array(list(map(blurred, panel.counts, hidden, strict=True)))
    # An exact share is a ratio of true totals.
    return replace(panel, counts=counts, hidden=hidden, shares=panel.shares.round(2).clip(min=0.01))


def publish_scope(panel: Panel) -> Scope:
    return _scope(panel, public_panel(panel))


def _scope(panel: Panel, public: Panel) -> Scope:
    city = panel.city
    masked = np.zeros(len(city.areas), bool) if public.hidden is None else public.hidden.any(axis=0)
    exposure = pd.DataFrame(panel.exposure.values).mean().to_numpy()
    modeled = panel.observed.any(axis=0)
    areas = pd.DataFrame(city.areas[["id", "label", "district"]]).assign(
        status=statuses(panel.overall.per_area, modeled, modeled, exposure < panel.exposure.least),
        masked=masked,
        # An area's total, less its visible counts, would give its hidden ones.
        observed=np.where(masked, np.nan, panel.overall.per_area),
        exposure=exposure,
    )
    described = scope_of(city, panel.question, panel.overall, panel.exposure)
    measures = {name: city.measures[name] for name in panel.question.covariates or ()}
    return Scope(**described, areas=areas, measures=measures, total=round(np.nansum(public.counts)))


def publish_spots(panel: Panel, fits: SpotFits, progress: Progress | None = None) -> Spots:
    """An area with a hidden count gets its figures from a second fit, which knows only "1 to 4"."""
    public, risk, growth = public_panel(panel), fits.risk.areas, fits.growth.areas
    if public.hidden is not None:
        rows, ranged = np.flatnonzero(public.hidden.any(axis=0)), fit_spots(public, progress=progress)
        risk, growth = (
            with_rows(own, rows, Risks(*(values[rows] for values in vars(other.areas).values())))
            for own, other in ((risk, ranged.risk), (growth, ranged.growth))
        )
    observed, expected = (np.nansum(values * public.observed, axis=0) for values in (public.counts, public.expected))
    return Spots(
        **vars(_scope(panel, public)),
        sensitive=panel.overall.sensitive,
        periods=panel.periods,
        shares=public.shares,
        counts=public.counts,
        hidden=np.zeros(panel.counts.shape, bool) if public.hidden is None else public.hidden,
        exposure=panel.exposure.values,
        expected=replace(public, area_shares=np.ones(1)).expected,
        risk=risk,
        growth=growth,
        crude=CrudeRisks.of(observed, expected, build_graph(panel.city, Neighbors())),
        city_trend=city_trend(public),
        size=fits.growth.size,
        hyperparameters={"Relative risk": fits.risk.hyperparameters, "Growth": fits.growth.hyperparameters},
        diagnostics=[fit.diagnostics for fit in (fits.risk, fits.growth) if fit.diagnostics],
    )


@dataclass(frozen=True, eq=False)
class Change:
    """One comparison as it may be shown. Its tables have now, earlier, a _hidden mark for each, and flag."""

    window: str
    against: str
    dates: Span
    earlier_dates: Span
    city: pd.Series
    areas: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Changes:
    city: str
    simulated: bool
    crimes: tuple[str, ...]
    today: date
    record_ends: date
    approximate: bool
    """Whether the city's totals are blurred."""
    comparisons: list[Change]


def publish_recent(city: City, recent: Recent) -> Changes:
    changes = [_publish_change(city, comparison, recent.sensitive) for comparison in recent.comparisons]
    counts = [side for c in recent.comparisons for side in (c.now, c.earlier) if side is not None]
    approximate = recent.sensitive and bool(np.isin(counts, HIDDEN).any())
    record_ends = shared_spans(city, recent.crimes)[-1][1]
    return Changes(city.name, city.simulated, recent.crimes, recent.today, record_ends, approximate, changes)


def _publish_change(city: City, comparison: Comparison, sensitive: bool) -> Change:
    earlier = np.full(len(comparison.now), np.nan) if comparison.earlier is None else comparison.earlier
    counts = np.array([comparison.now, earlier])
    hidden = np.isin(counts, HIDDEN) & sensitive
    totals = np.array(list(map(blurred, counts, hidden, strict=True))).sum(axis=1, keepdims=True).round()
    # Calling a total of several hidden counts "1 to 4" would say that each of them is small.
    small = (hidden.sum(axis=1, keepdims=True) == 1) & ((counts > 0).sum(axis=1, keepdims=True) == 1)
    flags, city_flag = np.zeros(len(city.areas), int), None
    if comparison.earlier is not None:
        flags = flag_areas(comparison, *_nearest(counts, hidden)[:, 1:], *totals.ravel())
        city_flag = flag_city(comparison, *_nearest(totals, small).ravel())
    areas = pd.DataFrame(city.areas[["id", "label"]]).join(_table(counts[:, 1:], hidden[:, 1:], flags))
    overall = _table(totals, small, np.array([city_flag])).iloc[0]
    return Change(comparison.window, comparison.against, comparison.dates, comparison.earlier_dates, overall, areas)


def _nearest(pairs: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Each hidden count as close to the other as "1 to 4" allows, so that a flag says nothing more about it."""
    others = np.where(hidden, HIDDEN[0], pairs)[::-1]
    return np.where(hidden, others.clip(HIDDEN[0], HIDDEN[-1]), pairs)


def _table(pairs: np.ndarray, hidden: np.ndarray, flags: np.ndarray) -> pd.DataFrame:
    now, earlier = np.where(hidden, np.nan, pairs)
    return pd.DataFrame(
        {"now": now, "earlier": earlier, "now_hidden": hidden[0], "earlier_hidden": hidden[1], "flag": flags}
    )
