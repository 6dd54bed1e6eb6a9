"""Which features predict the fraud labels."""

import numpy as np
from sklearn.model_selection import StratifiedKFold

from graphclue.errors import GraphclueError
from graphclue.graph import Graph
from graphclue.models.evaluation import Split, compare_models
from graphclue.models.suspects.cases import Cases, Input, implied_scope
from graphclue.models.suspects.inputs import select
from graphclue.models.suspects.sampling import thinned
from graphclue.tables import Integers
from graphclue.tasks.evaluate_features.report import Evaluation, Request, evaluation
from graphclue.tasks.find_suspects.trust import attribute_notes
from graphclue.words import counted, percent, plural
from graphclue.workspace import Workspace

_SPLITS = 5
_MOST_OF_A_CLASS = 20_000


def evaluate(workspace: Workspace, graph: Graph, request: Request) -> Evaluation:
    cases = Cases(graph, implied_scope(graph))
    labels, noun = cases.labels, cases.scope.noun
    against_legit = labels.legit.sum() >= min(labels.fraud_count / 10 + _SPLITS, (~labels.fraud).sum())
    others = labels.legit if against_legit else ~labels.fraud
    if (splits := min(labels.fraud_count, int(others.sum()), _SPLITS)) < 2:
        raise GraphclueError(
            f"Judging features takes at least 2 known fraudsters and 2 others, and there are {labels.fraud_count:,} "
            f'and {others.sum():,}. Add labels with label_nodes, or give task="links".'
        )
    selection = select(cases, request.features)
    chosen = np.sort(
        np.concatenate([thinned(np.flatnonzero(side), _MOST_OF_A_CLASS) for side in (labels.fraud, others)])
    )
    folds = StratifiedKFold(splits, shuffle=True, random_state=0).split(chosen, labels.fraud[chosen])
    trials = [_split(cases, selection.columns, chosen[train], chosen[test]) for train, test in folds]
    result = compare_models([column.name for column in selection.columns], trials)

    method = (
        f"{counted(len(selection.columns), 'feature')} for telling known fraud from "
        f"{'those not flagged' if against_legit else 'all other ' + plural(noun)}, over {splits} stratified splits, "
        "each with its test labels hidden from the features."
    )
    notes = attribute_notes(selection)
    if len(chosen) < labels.fraud_count + others.sum():
        notes.append(
            f"Each class was cut to {_MOST_OF_A_CLASS:,} at random, which raises AUPRC but leaves AUROC alone."
        )
    if labels.unknown.any():
        share = percent(labels.fraud_count / (~labels.unknown).sum())
        notes.append(
            f"This is measured on the labelled {plural(noun)} ({share} of them fraud), which may not resemble the rest."
            if against_legit
            else "The unlabelled may hold fraud, so AUPRC is a lower bound."
        )
    return evaluation(workspace, request, result.truth, result.scores, result.features, method, notes)


def _split(cases: Cases, columns: list[Input], train: Integers, test: Integers) -> Split:
    scope, fraud = cases.scope, cases.labels.fraud
    blind = Cases(scope.relabelled(cases.graph, scope.labels(cases.graph).hiding(cases.rows[test])), scope)
    return Split(blind.matrix(columns, train, training=True), fraud[train], blind.matrix(columns, test), fraud[test])
