"""A Poisson mean as a non-negative sum of known parts."""

import numpy as np

MOST_STEPS, TOLERANCE = 60, 1e-2


def fit_weights(
    parts: np.ndarray, counts: np.ndarray, totals: np.ndarray, start: np.ndarray | None = None, prior: float = 0.5
) -> np.ndarray:
    """Maximizes the likelihood of `counts` under the means `parts @ weights`, by Newton steps that stay non-negative.

    Rows whose count is zero may be left out, since `totals` has each part's sum over all the rows. Each part is
    credited with `prior` incidents beforehand, which keeps few counts from giving all the weight to a lucky few.
    """
    scaled = parts / totals
    # The weights are worked out as each part's share of the incidents.
    shares = np.full(len(totals), counts.sum() / len(totals)) + prior if start is None else start * totals + 1e-9

    def objective(at: np.ndarray) -> float:
        return float(counts @ np.log(scaled @ at) - at.sum() + prior * np.log(at).sum())

    for _ in range(MOST_STEPS):
        relative = scaled * shares / (scaled @ shares)[:, None]
        gradient = counts @ relative - shares + prior
        curvature = (relative.T * counts) @ relative + prior * np.eye(len(shares))
        step = np.linalg.solve(curvature, gradient)
        length, before = min(1, 0.95 / max(-step.min(), 1e-12)), objective(shares)
        while length > 1e-6 and objective(shares * (1 + length * step)) < before:
            length /= 2
        shares = shares * (1 + length * step)
        if gradient @ step < TOLERANCE:
            break
    return shares / totals
