"""Random forests and elastic nets, tuned by cross-validation on the rows that they are given and no others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DEPTHS, FEATURE_SHARES, MIXES = (3, 5, 8, 12), (0.35, 0.7), (0.1, 0.5, 0.9, 1.0)
USUAL_DEPTH, USUAL_SHARE = 8, 0.5
TREES, TRIAL_TREES, ROWS_PER_TREE, ROWS_PER_LEAF = 100, 30, 25_000, 20
FOLDS = KFold(5, shuffle=True, random_state=0)


@dataclass(frozen=True)
class Learned:
    model: Any
    settings: str

    def predict(self, x: np.ndarray) -> np.ndarray:
        # A forest's threads add its trees up in any order, which would show in the last digit.
        return self.model.predict(x).clip(min=0).round(12)


def random_forest(x: np.ndarray, y: np.ndarray, tuned: bool) -> Learned:
    depth, share = USUAL_DEPTH, USUAL_SHARE
    if tuned:
        errors = np.array([_errors_by_depth(x, y, share) for share in FEATURE_SHARES])
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        depth, share = DEPTHS[column], FEATURE_SHARES[row]
    return Learned(_forest(x, y, TREES, depth, share), f"depth {depth}, {share:.0%} of predictors per split")


def elastic_net(x: np.ndarray, y: np.ndarray, tuned: bool) -> Learned:
    """Its penalty is always tuned, since the whole path costs less than one forest."""
    net = ElasticNetCV(l1_ratio=MIXES if tuned else 0.5, alphas=30, cv=FOLDS, max_iter=10_000)
    model = make_pipeline(StandardScaler(), net).fit(x, y)
    return Learned(model, f"penalty {net.alpha_:.2g}, {net.l1_ratio_:.0%} lasso")


def _forest(x: np.ndarray, y: np.ndarray, trees: int, depth: int, share: float) -> RandomForestRegressor:
    options = {"max_samples": min(len(y), ROWS_PER_TREE), "min_samples_leaf": ROWS_PER_LEAF, "random_state": 0}
    return RandomForestRegressor(trees, max_depth=depth, max_features=share, n_jobs=-1, **options).fit(x, y)


def _errors_by_depth(x: np.ndarray, y: np.ndarray, share: float) -> np.ndarray:
    """A deep tree holds every shallower one, so one forest per fold tries all the depths."""
    errors = np.zeros(len(DEPTHS))
    for training, leave_one_out in FOLDS.split(x):
        forest = _forest(x[training], y[training], TRIAL_TREES, max(DEPTHS), share)
        errors += ((predictions_by_depth(forest, x[leave_one_out]) - y[leave_one_out]) ** 2).sum(axis=1)
    return errors


def predictions_by_depth(forest: RandomForestRegressor, x: np.ndarray) -> np.ndarray:
    total, x = np.zeros((len(DEPTHS), len(x))), x.astype("float32")
    for tree in forest.estimators_:
        paths = tree.decision_path(x)
        steps = np.minimum(paths.indptr[:-1] + np.array(DEPTHS)[:, None], paths.indptr[1:] - 1)
        total += tree.tree_.value[paths.indices[steps], 0, 0]
    return total / len(forest.estimators_)
