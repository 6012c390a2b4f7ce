"""A fit rolled up to districts, whose lines may cut through areas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy
from scipy.special import gammaln

from spatialcrime.city.districts.layers import district_layers, layers_of
from spatialcrime.city.districts.shares import area_shares, main_districts
from spatialcrime.engine.fit import INTERVAL
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.errors import FitError
from spatialcrime.memo import remembered
from spatialcrime.question.counts import counter_for, ordinary_by_area_and_district
from spatialcrime.question.crimes import ready_made
from spatialcrime.results.answer import Answer, count_columns
from spatialcrime.results.result import ABOVE, USUAL_BAR, Result

# How many incidents the usual division of an area counts for, beside those of the crime itself.
WEIGHTS = np.geomspace(2, 2000, 31)


def district_totals(draws: np.ndarray, shares: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
    """A row per draw. `shares` and the crime's own `counts` are by area and district, and a last column is for none.

    A park shares a tract with houses, and few of its burglaries. So a cut area divides by a Dirichlet distribution:
    as its counts do, drawn toward its shares as far as the counts of all cut areas follow theirs.
    """
    is_cut = ((shares > 0).sum(axis=1) > 1) & (counts is not None)
    totals = draws[:, ~is_cut] @ shares[~is_cut]
    if counts is None or not is_cut.any():
        return totals
    area, district = np.nonzero(shares * is_cut[:, None])
    usual, seen, cut = shares[area, district], counts[area, district], np.unique(area, return_inverse=True)[1]
    evidence = (gammaln(WEIGHTS[:, None] * usual + seen) - gammaln(WEIGHTS[:, None] * usual)).sum(axis=1)
    evidence -= (gammaln(WEIGHTS[:, None] + np.bincount(cut, seen)) - gammaln(WEIGHTS[:, None])).sum(axis=1)
    parts = np.random.default_rng(0).gamma(WEIGHTS[evidence.argmax()] * usual + seen, size=(len(draws), len(area)))
    parts /= np.add.reduceat(parts, np.flatnonzero(np.diff(cut, prepend=-1)), axis=1)[:, cut]
    adding = scipy.sparse.csr_array(
        (np.ones(len(area)), (np.arange(len(area)), district)), (len(area), shares.shape[1])
    )
    return totals + (draws[:, area] * parts) @ adding


@dataclass(frozen=True, eq=False)
class RollUp:
    layer: str
    result: Result
    districts: pd.DataFrame
    """name, approximate, expected, chance_above, flag, high_on_record, areas_above, and observed, fitted and
    risk with _lower and _upper. NaN where a district has too few people, or no modeled area."""
    shares: np.ndarray
    by_land: bool
    """Whether the shares are of each area's land, and not of its incidents."""
    by_area_alone: bool
    """Whether the incidents were read from files, and have nothing but their areas to give their districts."""


@remembered
def roll_up(answer: Answer, layer: str) -> RollUp:
    result, city, areas = answer.result, answer.data.city, answer.flagged()
    if (draws := answer.fit.joint_draws(answer.data.declared())) is None:
        raise FitError(
            f"{MODELS[result.question.model].name} gives no range for a sum of areas. "
            "Choose a Bayesian model, such as Leroux, under Model settings."
        )
    shares, modeled = area_shares(city, layer, result.spans), result.counts.index
    amounts, selection = areas["expected"].to_numpy()[modeled], result.question.selection
    is_table = ready_made(city, selection.crimes)
    counts = None if is_table else ordinary_by_area_and_district(city, selection, result.spans, layer)
    with_rest = np.column_stack([shares, (1 - shares.sum(axis=1)).round(9)])[modeled]
    expected = amounts @ shares[modeled]
    totals = district_totals(draws * amounts, with_rest, None if counts is None else counts[modeled])[:, :-1]
    fitted = pd.DataFrame(
        np.vstack([totals.mean(axis=0), np.quantile(totals, INTERVAL, axis=0)]).T,
        columns=["fitted", "fitted_lower", "fitted_upper"],
    )
    people = areas["exposure"].to_numpy()[modeled] @ shares[modeled]
    rated = (expected > 0) & (people >= answer.data.exposure.least)
    risks = fitted.div(np.where(rated, expected, np.nan), axis=0).rename(
        columns=lambda name: name.replace("fitted", "risk")
    )
    chance = np.where(rated, (totals > expected).mean(axis=0), np.nan)
    limits, approximate = _observed(answer, layer, shares)
    # As for an area, factors alone neither flag a district nor put it first.
    on_record = expected.clip(*limits)
    sides = [
        (chance > USUAL_BAR.certainty) & (on_record > expected),
        (chance < 1 - USUAL_BAR.certainty) & (on_record < expected),
    ]
    districts = pd.DataFrame(
        {
            "name": district_layers(city)[layer]["name"],
            **count_columns("observed", limits),
            "approximate": approximate,
            "expected": expected,
            "chance_above": chance,
            "flag": np.select(sides, ["Above", "Below"], ""),
            "high_on_record": on_record > expected,
            "areas_above": np.bincount(main_districts(shares)[areas["flag"] == ABOVE] + 1, None, len(expected) + 1)[1:],
        }
    )
    districts = districts.join([fitted.mask(districts["expected"] == 0), risks])
    known, is_read = layers_of(city)[layer], city.incidents is not None and "source" in city.incidents
    by_area_alone = is_read and not (known.has_boundaries or known.column)
    return RollUp(layer, result, districts, shares, known.has_boundaries, by_area_alone)


def _observed(answer: Answer, layer: str, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits of each district's count, as on the CompStat sheet, and whether it has a share of an area's."""
    city, selection, counts = answer.data.city, answer.data.question.selection, answer.data.counts
    if not ready_made(city, selection.crimes):
        return counter_for(city, selection, layer).count(counts.spans).limits, np.zeros(shares.shape[1], bool)
    limits = np.nan_to_num(counts.limits)
    return (limits @ shares).round(), ((shares > 0) & (shares < 1) & (limits[1] > 0)[:, None]).any(axis=0)
