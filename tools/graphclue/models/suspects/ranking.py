"""From a graph with whatever labels it has to a score for every case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from graphclue.graph import Graph
from graphclue.models.boosting import Matrix, boost, one_blas_thread
from graphclue.models.metrics import auroc
from graphclue.models.suspects import committee, sampling, scorers
from graphclue.models.suspects.cases import Cases, Input, Scope
from graphclue.models.suspects.inputs import Selection, select
from graphclue.models.suspects.scaling import scaling
from graphclue.tables import Floats, Integers, Mask
from graphclue.work import checkpoint

Method = Literal["supervised", "positive-unlabelled", "association", "outliers"]

FEWEST_TO_LEARN_FROM = 4
_FEWEST_OTHERS = 30
_LEGIT_PER_FRAUD, _PLENTY_OF_LEGIT = 3, 1000
_MOST_CELLS, _FEWEST_COLUMNS, _MOST_COLUMNS = 30_000_000, 40, 400
_ROWS_FOR_SCALE = 10_000
_ROWS_AT_ONCE = 20_000
_MOST_OPINIONS = 200_000  # Past this many, each case is scored by fewer members, down to one.


@dataclass(frozen=True)
class Ranking:
    cases: Cases
    selection: Selection
    method: Method
    scorer: scorers.Scorer
    scores: Floats

    @property
    def columns(self) -> list[Input]:
        return self.selection.columns

    def contributions(self, cases: Integers) -> Floats:
        return self.scorer.contributions(self.cases.matrix(self.columns, cases), cases)

    def speaks_for_unlabelled(self) -> bool:
        """False if the labelled look more suspect than the rest, as when all known fraud but few others have labels."""
        unknown = self.cases.labels.unknown
        if self.method != "supervised" or not unknown.any():
            return False
        # Scores were made without each case's own label, so a fair sample would score like the rest.
        chances = expit(self.scores)
        return bool(0.85 < chances[unknown].mean() / chances[~unknown].mean() < 1.15)


def rank(graph: Graph, scope: Scope, features: Sequence[str] | None = None) -> Ranking:
    """The scope must hold at least one case."""
    cases = Cases(graph, scope)
    selection = select(cases, features)
    with one_blas_thread():
        method, columns, scorer = _fit(cases, selection.columns)
    batches = np.array_split(np.arange(len(cases)), len(cases) // _ROWS_AT_ONCE + 1)
    scores = np.empty(len(cases))
    for batch, matrix in zip(batches, cases.matrices(columns, batches), strict=True):
        checkpoint("scoring", int(batch[0]), len(cases))
        scores[batch] = scorer.scores(matrix, batch)
    return Ranking(cases, replace(selection, columns=columns), method, scorer, scores)


def _fit(cases: Cases, columns: list[Input]) -> tuple[Method, list[Input], scorers.Scorer]:
    labels, reference = cases.labels, sampling.thinned(np.arange(len(cases)), _ROWS_FOR_SCALE)
    if labels.fraud_count < FEWEST_TO_LEARN_FROM or len(cases) - labels.fraud_count < _FEWEST_OTHERS:
        weights = scorers.association_weights(columns)
        if weights.any() and (labels.fraud_count or cases.graph.labels.fraud_count):
            columns = [column for column, weight in zip(columns, weights, strict=True) if weight]
            return (
                "association",
                columns,
                scorers.WeightedSum(scaling(cases.matrix(columns, reference)), weights[weights > 0]),
            )
        columns = [column for column in columns if not column.attribute] or columns
        return "outliers", columns, scorers.outliers(cases.matrix(columns, reference))
    supervised = _legit_stand_for_all(cases, columns)
    sample = sampling.draw(labels, with_unlabelled=not supervised)
    matrix = cases.matrix(columns, sample.cases, training=True)
    most = int(np.clip(_MOST_CELLS // len(cases), _FEWEST_COLUMNS, _MOST_COLUMNS))
    useful = _promising(matrix, sample.fraud, scorers.association_weights(columns), most)
    columns, matrix = [columns[position] for position in useful], matrix[:, useful]
    trained = committee.train(
        sample,
        matrix,
        scaling(matrix),
        [cases.direction(column) for column in columns],
        scorers.association_weights(columns),
        quorum=max(_MOST_OPINIONS // len(cases), 1),
    )
    return "supervised" if supervised else "positive-unlabelled", columns, trained


def _promising(matrix: Matrix, fraud: Mask, association: Floats, most: int) -> list[int]:
    """The columns that vary and repeat no earlier one; if they are too many, those that a pilot model uses most."""
    first: dict[bytes, int] = {}
    for position, values in enumerate(np.nan_to_num(matrix, nan=-np.inf).T):
        if values.min() < values.max():
            first.setdefault(values.tobytes(), position)
    kept = np.array(list(first.values()) or [0])
    if len(kept) > most:
        pilot = boost(matrix[:, kept], fraud, max_iter=80, learning_rate=0.1, max_features=0.15)
        use = np.abs(pilot.contributions(matrix[sampling.thinned(np.flatnonzero(fraud), 1000)][:, kept])).sum(axis=0)
        kept = kept[np.lexsort([-use, association[kept] == 0])[:most]]
    return sorted(kept.tolist())


def _legit_stand_for_all(cases: Cases, columns: list[Input]) -> bool:
    """Whether there are enough legit labels, on cases that look like the unlabelled, to learn from them alone."""
    labels = cases.labels
    legit = int(labels.legit.sum())
    if labels.unknown.sum() <= legit / 10:
        return True
    if legit < np.clip(_LEGIT_PER_FRAUD * labels.fraud_count, _FEWEST_OTHERS, _PLENTY_OF_LEGIT):
        return False
    groups = [sampling.thinned(np.flatnonzero(group), 2000) for group in (~labels.unknown, labels.unknown)]
    rows = np.concatenate(groups)
    own = [column for column in columns if column.feature.labels == "none"]
    # Four standard errors of an AUROC under no difference, since many columns are tried.
    tolerance = max(0.1, 4 * (sum(1 / len(group) for group in groups) / 12) ** 0.5)
    matrix = np.nan_to_num(cases.matrix(own, rows), nan=-np.inf)
    return all(abs(auroc(~labels.unknown[rows], values) - 0.5) <= tolerance for values in matrix.T)
