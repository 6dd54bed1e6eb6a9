"""Boosted trees that can be cancelled, ignore the thread count, and split each score among its columns."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn._loss import HalfBinomialLoss
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import ThreadpoolController

from graphclue.tables import Floats, Mask
from graphclue.work import checkpoint, spans

Matrix = NDArray[np.floating[Any]]  # A row per example and a column per feature; NaN where undefined.

_ROWS_AT_ONCE = 20_000


def one_thread() -> Any:
    """A context in which scikit-learn starts no threads: they crawl on busy cores. Spread whole fits instead."""
    return _libraries().limit(limits=1, user_api="openmp")


def one_blas_thread() -> Any:
    """Sums in BLAS round differently with each thread count. The limit is the process's, so set it around all fits."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _CancellableLoss(HalfBinomialLoss):  # type: ignore[misc]
    """Boosting asks for gradients once per tree, which is the only place to stop it."""

    def gradient_hessian(self, *arguments: Any, **keywords: Any) -> Any:
        checkpoint()
        return super().gradient_hessian(*arguments, **keywords)


@dataclass(frozen=True)
class BoostedTrees:
    model: HistGradientBoostingClassifier

    def margins(self, matrix: Matrix) -> Floats:
        """Log-odds of the positive class."""
        margins = np.empty(len(matrix))
        for rows in spans(len(matrix), _ROWS_AT_ONCE):
            checkpoint()
            with one_thread():
                margins[rows] = self.model.decision_function(matrix[rows])
        return margins

    @cached_property
    def typical(self) -> float:
        """The mean margin of the training rows."""
        leaves = np.concatenate([tree.nodes[tree.nodes["is_leaf"] == 1] for (tree,) in self.model._predictors])
        rows = self.model._predictors[0][0].nodes["count"][0]
        return float(self.model._baseline_prediction.item() + leaves["value"] @ leaves["count"] / rows)

    def contributions(self, matrix: Matrix) -> Floats:
        """Each column's part in each row's margin. Their sum is the margin less `typical`.

        Every split on a row's way down a tree is credited with the change that it makes to the expected value.
        """
        parts = np.zeros(matrix.shape)
        for (tree,) in self.model._predictors:
            checkpoint()
            nodes, expected = tree.nodes, _expected_values(tree.nodes)
            rows, at = np.arange(len(matrix)), np.zeros(len(matrix), int)
            while (inside := nodes["is_leaf"][at] == 0).any():
                rows, at = rows[inside], at[inside]
                columns = nodes["feature_idx"][at]
                values = matrix[rows, columns]
                left = np.where(np.isnan(values), nodes["missing_go_to_left"][at], values <= nodes["num_threshold"][at])
                below = np.where(left, nodes["left"][at], nodes["right"][at])
                parts[rows, columns] += expected[below] - expected[at]
                at = below
        return parts


def _expected_values(nodes: NDArray[Any]) -> Floats:
    """The mean leaf value of the training rows under each node. Children are stored after their parent."""
    totals = (nodes["value"] * nodes["count"]).tolist()
    left, right = nodes["left"].tolist(), nodes["right"].tolist()
    for node in np.flatnonzero(nodes["is_leaf"] == 0)[::-1].tolist():
        totals[node] = totals[left[node]] + totals[right[node]]
    return np.array(totals) / nodes["count"]


def boost(matrix: Matrix, truth: Mask, **settings: Any) -> BoostedTrees:
    """`truth` must hold both classes. `settings` override those of HistGradientBoostingClassifier."""
    defaults = {
        "max_iter": 150,
        "learning_rate": 0.06,
        "max_leaf_nodes": 15,
        "min_samples_leaf": int(np.clip(len(truth) // 20, 2, 20)),
        "l2_regularization": 1.0,
        "max_features": 0.3,
        "max_bins": 63,
        "early_stopping": False,
        "random_state": 0,
    }
    model = HistGradientBoostingClassifier(_CancellableLoss(), **defaults | settings)
    # scikit-learn cannot bin a column that has no values at all.
    matrix = np.where(np.isnan(matrix).all(axis=0), 0, matrix)
    with one_thread():
        return BoostedTrees(model.fit(matrix, truth))
