"""Draws of the areas' counts -> draws of the districts', where district lines cut through areas."""

import numpy as np
import scipy
from scipy.special import gammaln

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
