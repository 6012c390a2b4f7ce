"""The models of counts by area and period. Rows run through every area of one period, then of the next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from spatialcrime.engine.graph import Graph
from spatialcrime.engine.models import fields
from spatialcrime.engine.models.catalog import BYM, MODELS, TermInputs, with_slope_prior
from spatialcrime.engine.models.model import LinearCombination, Model
from spatialcrime.engine.models.priors import Prior, Variance

RISK, SCREEN = "risk", "screen"
GROWTH_MODELS = {"both": "As much as the data show", "independent": "Not at all", "smooth": "Fully"}
"""How far an area's trend follows its neighbors'."""
FEWEST_YEARS = 3


@dataclass(frozen=True)
class PanelDeclaration:
    spatial_levels: bool
    """Whether what lasts in an area is BYM's pair of effects, or one independent effect."""
    smooth_slopes: bool = False
    own_slopes: bool = False


PANEL_MODELS = {
    RISK: PanelDeclaration(True),
    "both": PanelDeclaration(False, smooth_slopes=True, own_slopes=True),
    "independent": PanelDeclaration(False, own_slopes=True),
    "smooth": PanelDeclaration(False, smooth_slopes=True),
    # Without the slopes, any covariate with a trend would take credit for the areas' own.
    SCREEN: PanelDeclaration(True, smooth_slopes=True, own_slopes=True),
}


def declare_panel(
    key: str,
    data: Model,
    graph: Graph,
    nearby: Graph,
    times: np.ndarray,
    years: np.ndarray,
    priors: Mapping[str, Prior],
) -> Model:
    """`data`, a model without terms, made into the named one. `times` and `years` have an entry per period.

    Levels are smoothed over `graph`, and slopes over `nearby`.
    """
    declaration, size = PANEL_MODELS[key], graph.size
    data = replace(
        with_slope_prior(data, priors), periods=np.arange(len(times)).repeat(size), size_prior=priors["size"]
    )

    def through(columns: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array(sparse.kron(sparse.csr_array(columns.astype(float)), sparse.eye_array(size)))

    def of_change(name: str) -> Variance:
        return Variance(name, priors["growth"].log_density)

    given = TermInputs(graph, data.fixed, np.isfinite(data.counts), (priors["area"],))
    levels = [fields.independent(size, given.variance("sigma2"))]
    slopes, passing = ([fields.independent(size, of_change("sigma2_growth"))] if declaration.own_slopes else []), []
    if declaration.spatial_levels:
        levels = list(MODELS[BYM].terms(given))
    if declaration.smooth_slopes:
        slopes.insert(0, fields.scaled_car(nearby, of_change("tau2_growth")))
    if slopes and data.family == "negbin" and FEWEST_YEARS <= len(set(years)) < len(years):
        # Otherwise one bad year would count as twelve bad months, and pass for a trend.
        by_year = through(years[:, None] == np.unique(years))
        passing = [replace(fields.independent(by_year.shape[1], of_change("sigma2_year")), design=by_year)]

    lasting, trending = through(np.ones((len(times), 1))), through((times[:, None] - times.mean()) / np.ptp(times))
    terms = (*(replace(t, design=lasting) for t in levels), *(replace(t, design=trending) for t in slopes), *passing)
    data = replace(data, terms=terms)
    if key == SCREEN:
        return data
    return replace(data, combination=_growth(data, trending) if slopes else _risk(data, size))


def _risk(model: Model, areas: int) -> LinearCombination:
    """Each area's log risk, averaged over the periods."""
    periods = len(model.counts) // areas
    own = [sparse.eye_array(areas)] * len(model.terms)
    fixed = np.column_stack([covariate.values.reshape(periods, areas).mean(axis=0) for covariate in model.fixed])
    return LinearCombination(sparse.hstack([*own, np.full((areas, periods - 1), 1 / periods), fixed], "csr"))


def _growth(model: Model, trending: sparse.csr_array) -> LinearCombination:
    """Each area's slope over the whole span, less the city's, in which areas count by their share of the crime."""
    areas = trending.shape[1]
    own = [sparse.eye_array(areas) if t.design is trending else sparse.csr_array((areas, t.size)) for t in model.terms]
    shared = sparse.csr_array((areas, model.period_design.shape[1] + len(model.fixed)))
    totals = np.nansum(model.counts.reshape(-1, areas), axis=0)
    return LinearCombination(sparse.hstack([*own, shared], "csr"), totals / totals.sum())
