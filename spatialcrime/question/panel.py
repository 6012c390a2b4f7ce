"""A question's counts by area and period, and the models of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from spatialcrime.city.city import UNPLACED, City, Span
from spatialcrime.city.coverage import union
from spatialcrime.city.neighbors import Neighbors, build_graph
from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models.catalog import BYM
from spatialcrime.engine.models.model import Model
from spatialcrime.engine.models.over_time import declare_panel
from spatialcrime.engine.models.priors import parse_priors
from spatialcrime.errors import FitError
from spatialcrime.privacy.counts import FEWEST_MONTHS, Counts
from spatialcrime.question import crimes
from spatialcrime.question.counts import DatedCounts, counter_for, fine_records
from spatialcrime.question.covariates import Covariates, prepare_covariates, values_during
from spatialcrime.question.defaults import resolve_defaults, with_model
from spatialcrime.question.exposure import Exposure, measure_exposure
from spatialcrime.question.model_data import check_enough
from spatialcrime.question.periods import FEWEST_PERIODS, UNITS, Periods, seasonal_shares, split
from spatialcrime.question.question import Question
from spatialcrime.text import listed

MOST_CELLS = 400_000


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays have a row per period and a column per area."""

    city: City
    question: Question
    """With every default filled in."""
    periods: Periods
    overall: DatedCounts
    counts: np.ndarray
    """NaN where unknown, and an estimate where it is a range."""
    limits: np.ndarray
    """The lower and the upper ones."""
    exposure: Exposure
    shares: np.ndarray
    """Of each whole period's incidents, the share that falls on its covered dates."""
    area_shares: np.ndarray
    graph: Graph

    @cached_property
    def observed(self) -> np.ndarray:
        """A period without any incident says nothing about where they happen."""
        usable = np.isfinite(self.counts) & (self.exposure.values > 0)
        return usable & (np.where(usable, self.counts, 0).sum(axis=1, keepdims=True) > 0)

    @cached_property
    def expected(self) -> np.ndarray:
        """The counts expected at the city's rate in that period."""
        amounts = np.where(self.observed, self.exposure.values * self.area_shares, np.nan)
        totals = np.nansum(self.counts * self.observed, axis=1, keepdims=True)
        return amounts * totals / np.nansum(amounts, axis=1, keepdims=True).clip(min=1e-300)

    @cached_property
    def nearby(self) -> Graph:
        """The graph without commuting ties, which join every area to the job centers and would average a local
        trend away."""
        is_commuting = Neighbors.parse(self.question.neighbors).cutoff is not None
        return build_graph(self.city, Neighbors()) if is_commuting else self.graph

    def covariates(self, names: tuple[str, ...], values: pd.DataFrame | None = None) -> Covariates:
        values = values_during(self.city, self.periods.spans) if values is None else values
        return prepare_covariates(self.city, values, names, self.observed.ravel(), fill=True)

    def declared(self, key: str, covariates: Covariates | None = None) -> Model:
        data = Model(
            np.where(self.observed, self.counts, np.nan).ravel(),
            self.expected.ravel(),
            covariates.terms if covariates else (),
            (),
            self.question.family,
            limits=self.limits.reshape(2, -1),
        )
        return declare_panel(
            key,
            data,
            self.graph,
            self.nearby,
            self.periods.times,
            self.periods.index.year.to_numpy(),
            parse_priors(self.question.priors),
        )


def over_time(question: Question) -> Question:
    """The question without the choices that these models ignore.

    Their automatic family has noise by area and period.
    """
    family = "poisson" if question.family == "poisson" else "negbin"
    return replace(with_model(question, BYM, Neighbors.parse(question.neighbors)), family=family, complete_cases=False)


def periods_of(city: City, question: Question) -> Periods:
    """`question` has its crimes in the city's spelling. The usual period is the whole record."""
    if not crimes.has_dates(city, question.crimes):
        raise FitError(
            f"The counts of {listed(question.crimes)} are totals without dates, so they show no trend. Import dated "
            "incidents, or a table with a row for each area and period."
        )
    spans, counter = _asked_spans(city, question), counter_for(city, question.selection)
    if question.by == "month" and counter.has_only_ranges:
        raise FitError(
            f"Small areas count sensitive records only over {FEWEST_MONTHS} or more whole months. Split "
            f"{listed(question.crimes)} by quarter or by year."
        )
    return split(spans, question.by, units_of(city, question), counter.has_ranges)


def _asked_spans(city: City, question: Question) -> tuple[Span, ...]:
    return crimes.chosen_spans(city, question.selection, question.start, question.end, all_by_default=True)


def units_of(city: City, question: Question) -> list[str]:
    """None finer than the table that the counts came in, or than would leave nothing to count."""
    finest = crimes.table_unit(city, question.crimes) or "month"
    if finest == "month" and question.crimes and counter_for(city, question.selection).has_only_ranges:
        finest = "quarter"
    return list(UNITS)[: list(UNITS).index(finest) + 1]


def prepare_panel(city: City, question: Question) -> Panel:
    question, size = resolve_defaults(city, over_time(question)), len(city.areas)
    graph, periods = build_graph(city, Neighbors.parse(question.neighbors)), periods_of(city, question)
    if len(periods) * size > MOST_CELLS:
        raise FitError(
            f"{size:,} areas by {len(periods):,} {periods.by}s is over the limit of {MOST_CELLS:,} counts. "
            "Use longer periods, or fewer of them."
        )
    spans = union(span for covered in periods.spans for span in covered)
    shortened = len(spans) > 1 or spans != _asked_spans(city, question)
    question = replace(question, start=spans[0][0], end=spans[-1][1], by=periods.by)
    by_period = list(map(counter_for(city, question.selection).count, periods.spans))
    counts, limits = np.array([own.estimate for own in by_period]), np.stack([own.limits for own in by_period], axis=1)
    # A range for the whole span would narrow those of its periods.
    overall = DatedCounts(**vars(Counts.summed(by_period)), spans=spans, shortened=shortened)

    exposure = measure_exposure(city, values_during(city, periods.spans), str(question.exposure))
    exposure = replace(exposure, values=exposure.values.reshape(counts.shape))
    check_enough(question, overall, np.isfinite(overall.lower) & (exposure.values > 0).any(axis=0))
    crimes.check_located(city, question.crimes)
    panel = Panel(
        city, question, periods, overall, counts, limits, exposure, *_shares(city, question, periods, spans), graph
    )
    if panel.observed.any(axis=1).sum() < FEWEST_PERIODS:
        raise FitError(f"{question.selection} falls in fewer than {FEWEST_PERIODS} {periods.by}s, too few for a trend.")
    return panel


def _shares(city: City, question: Question, periods: Periods, spans: tuple[Span, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Sensitive records count toward the city's seasons, and toward no small area's."""
    size = len(city.areas)
    if (periods.covered == 1).all():
        return periods.covered, np.ones((len(periods), size))
    rows = fine_records(city, question.selection, spans).query(f"area != {UNPLACED}")
    shares, by_area = seasonal_shares(periods, rows.assign(period=periods.holding(rows["time"])), size + 1)
    return shares, by_area[:, :size]
