"""The model of one relation: extremely randomised trees and a ridge regression over DWPCs, their log-odds averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from graphclue.features.folds import FOLDS
from graphclue.graph import Graph
from graphclue.metapaths import pairs
from graphclue.metapaths.schema import Metapath, Step
from graphclue.metapaths.weights import DAMPING, Weights
from graphclue.models.boosting import Matrix
from graphclue.models.metrics import auroc
from graphclue.models.typed_links.examples import affordable_metapaths, degree_columns, draw, out_of_fold
from graphclue.tables import Floats, Integers, Mask, Relation
from graphclue.work import checkpoint, map_chunks, spans

_KEPT_METAPATHS = 150
_TREES, _TREES_TO_VALIDATE = 200, 40
_PAIRS_AT_ONCE = 250_000


class HeldOut(NamedTuple):
    auroc: float
    degree_only_auroc: float
    links: int


@dataclass(frozen=True)
class Learner:
    kept: Integers  # Of the metapaths that it was offered.
    scales: Matrix
    linear: Pipeline
    trees: ExtraTreesClassifier

    def margins(self, values: Matrix, degrees: Matrix) -> Floats:
        """`values` holds the kept metapaths only."""
        matrix = _compressed(values / self.scales, degrees)
        # The trees may all agree, and log-odds must stay finite.
        votes = 0.002 + 0.99 * self.trees.predict_proba(matrix)[:, 1]
        return (logit(votes) + self.linear.decision_function(matrix.astype(float))) / 2


def _compressed(values: Matrix, degrees: Matrix) -> Matrix:
    return np.column_stack([np.arcsinh(values), np.log1p(degrees)]).astype(np.float32)


def fit(values: Matrix, degrees: Matrix, truth: Mask, trees: int = _TREES) -> Learner:
    means = values.mean(axis=0, dtype=float)
    scales = np.where(means > 0, means, 1).astype(np.float32)
    kept = _beyond_degrees(np.arcsinh(values / scales), np.log1p(degrees), truth)
    matrix = _compressed(values[:, kept] / scales[kept], degrees)
    checkpoint()
    forest = ExtraTreesClassifier(trees, criterion="entropy", min_samples_leaf=5, random_state=0)
    # With degrees alone there are few columns, and no need to hold their weights back.
    linear = _regression(0.01 if len(kept) else 1).fit(matrix.astype(float), truth)
    return Learner(kept, scales[kept], linear, forest.fit(np.asfortranarray(matrix), truth))


def _regression(strength: float) -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(C=strength, solver="newton-cholesky"))


def _beyond_degrees(values: Matrix, degrees: Matrix, truth: Mask) -> Integers:
    """The columns that best tell links from the rest once degrees are allowed for, by Rao's score test."""
    chances = _regression(1).fit(degrees, truth).predict_proba(degrees)[:, 1]
    spread = np.sqrt(chances * (1 - chances))[:, None]
    basis, _ = np.linalg.qr(spread * np.column_stack([np.ones(len(truth)), degrees]))
    residuals = spread * values
    residuals -= basis @ (basis.T @ residuals)
    scores = (
        ((truth - chances) / np.maximum(spread[:, 0], 1e-9)) @ residuals / (np.linalg.norm(residuals, axis=0) + 1e-6)
    )
    # Rounded, so that which of two equal columns is kept does not hang on the order of a sum.
    best = np.argsort(-scores.round(6), kind="stable")[:_KEPT_METAPATHS]
    return np.sort(best[values[:, best].any(axis=0)])


@dataclass(frozen=True)
class RelationModel:
    """Pairs are numbered within their types, and each is scored as if no edge joined it."""

    relation: Relation
    metapaths: Sequence[Metapath]
    learner: Learner
    offset: float  # From the log-odds among the examples to those among all pairs.
    held_out: HeldOut
    damping: float = DAMPING

    def scores(self, graph: Graph, sources: Integers, targets: Integers) -> Floats:
        """The share of pairs like each one that are known links."""
        margins = self._margins(graph, sources, targets)
        if Step(self.relation).symmetric:
            margins = (margins + self._margins(graph, targets, sources)) / 2
        return expit(margins + self.offset)

    def gains(self, graph: Graph, sources: Integers, targets: Integers) -> Floats:
        """(Pairs x metapaths): how far the log-odds would fall if the pair had no such paths."""
        values, degrees = self._features(graph, sources, targets)
        rows, columns = values.nonzero()
        lacking = values[rows]
        lacking[np.arange(len(rows)), columns] = 0
        margins = self.learner.margins(np.vstack([values, lacking]), np.vstack([degrees, degrees[rows]]))
        gains = np.zeros(values.shape)
        gains[rows, columns] = margins[rows] - margins[len(values) :]
        return gains

    def _margins(self, graph: Graph, sources: Integers, targets: Integers) -> Floats:
        margins = np.empty(len(sources))
        # Pairs that share an anchor are counted together.
        order = np.argsort(min(sources, targets, key=lambda side: len(np.unique(side))), kind="stable")
        for span in spans(len(order), _PAIRS_AT_ONCE):
            values, degrees = self._features(graph, sources[order[span]], targets[order[span]])
            parts = map_chunks(_some_margins, (self.learner, values, degrees), spans(len(values), 20_000), "scoring")
            margins[order[span]] = np.concatenate(list(parts))
        return margins

    def _features(self, graph: Graph, sources: Integers, targets: Integers) -> tuple[Matrix, Matrix]:
        weights = Weights(graph)
        values = pairs.leak_free_values(weights, self.metapaths, sources, targets, np.float32)
        return values, degree_columns(weights, self.relation, sources, targets)


def _some_margins(shared: tuple[Learner, Matrix, Matrix], rows: slice) -> Floats:
    learner, values, degrees = shared
    return learner.margins(values[rows], degrees[rows])


@dataclass(frozen=True)
class Summed:
    """No learning: the sum of some metapaths' DWPCs, or of their path counts."""

    metapaths: Sequence[Metapath]
    damping: float = DAMPING

    def scores(self, graph: Graph, sources: Integers, targets: Integers) -> Floats:
        sums = (self.gains(graph, sources[span], targets[span]).sum(axis=1) for span in spans(len(sources), 50_000))
        return np.concatenate([np.empty(0), *sums])

    def gains(self, graph: Graph, sources: Integers, targets: Integers) -> Floats:
        return pairs.leak_free_values(Weights(graph, self.damping), self.metapaths, sources, targets)


Scorer = RelationModel | Summed


def trained(graph: Graph, relation: Relation) -> Scorer:
    """The relation's model; or a plain sum, where there is too little to learn from."""

    def build() -> Scorer:
        weights = Weights(graph)
        metapaths = affordable_metapaths(weights, relation)
        examples = draw(weights, relation, metapaths)
        if not examples.enough:
            return Summed(metapaths)
        shared = *out_of_fold(weights, relation, metapaths, examples), examples.truth, examples.folds
        final, *tests = map_chunks(_learn, shared, [None, *range(FOLDS)], "training")
        assert isinstance(final, Learner)
        full, degree_only = np.mean(np.array(tests), axis=0)

        possible = pairs.connected_pair_count(weights, relation.source_type, relation.target_type)
        offset = logit(weights.matrix(Step(relation)).nnz / possible) - logit(examples.truth.mean())
        held_out = HeldOut(float(full), float(degree_only), int(examples.truth.sum()))
        return RelationModel(relation, [metapaths[place] for place in final.kept], final, float(offset), held_out)

    return graph.cached(("relation model", relation), build, slow=True)


def _learn(shared: tuple[Matrix, Matrix, Mask, Integers], fold: int | None) -> Learner | list[float]:
    """The final learner; or, on a fold left out, the AUROC with metapaths and without."""
    values, degrees, truth, folds = shared
    if fold is None:
        return fit(values, degrees, truth)
    test, aurocs = folds == fold, []
    for offered in (values, values[:, :0]):
        learner = fit(offered[~test], degrees[~test], truth[~test], _TREES_TO_VALIDATE)
        aurocs.append(auroc(truth[test], learner.margins(offered[test][:, learner.kept], degrees[test])))
    return aurocs
