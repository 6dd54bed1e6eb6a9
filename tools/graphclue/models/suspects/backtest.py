"""Hide some known fraud, make the whole list again, and see how much of it comes back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from graphclue.features import catalogue, transactions
from graphclue.graph import Graph
from graphclue.io.timeline import cut
from graphclue.labels import LEGIT, UNKNOWN, Labels
from graphclue.models.metrics import Estimate, auprc_estimate, auroc, auroc_estimate, auroc_gain, share_estimate
from graphclue.models.suspects.cases import Cases, Input, Scope
from graphclue.models.suspects.ranking import rank
from graphclue.models.suspects.sampling import thinned
from graphclue.tables import Floats, Mask

MODEL = "this list"
_MOST_ROUNDS = 4  # At random, each hides a quarter.
_PERIODS = 8  # In time, each round foresees an eighth of the fraud.
_ENOUGH_HIDDEN = 100
_FEWEST_LATER = 5
_FEWEST_TO_CALIBRATE = 30
_MOST_COMPARED = 200_000

# "temporal": the graph is rebuilt at the cut-off. "latest": only the labels are, as later transactions must exist.
Design = Literal["temporal", "latest", "random"]


class Trial(NamedTuple):
    """A graph with less known, and what the truth is for each of its cases."""

    graph: Graph
    hidden_fraud: Mask
    hidden_legit: Mask


@dataclass(frozen=True)
class Result:
    found: float  # Hidden fraud in the top k, summed over the rounds; a tie across the boundary counts in part.
    recall: Estimate
    auroc: Estimate
    auprc: Estimate
    lead: Estimate  # How far the list's AUROC is above this one's.


@dataclass(frozen=True)
class Backtest:
    design: Design
    cutoff: float | None  # The first.
    rounds: int
    hidden: int
    candidates: int  # In a round.
    top: int
    results: dict[str, Result]  # The list's, then each baseline's.
    labelled_auroc: float | None  # Against hidden legit labels alone.
    calibrated: bool


def backtest(graph: Graph, scope: Scope, features: Sequence[str] | None = None) -> Backtest | None:
    """None if there is too little to hide: one known fraudster must remain, and one other case."""
    cases = Cases(graph, scope)
    if cases.labels.fraud_count < 2 or cases.labels.fraud.all():
        return None
    if windows := _windows(cases):
        trials = (_before(cases, *window) for window in windows)
        return _measure("temporal" if scope.types else "latest", windows[0][0], trials, scope, features)
    return _measure("random", None, _at_random(cases), scope, features)


def _windows(cases: Cases) -> list[tuple[float, float]]:
    """The last few periods in which fraud was found, each from a cut-off to the next; none if that tests too little."""
    graph, labels = cases.graph, cases.labels
    if labels.times is None or (cases.scope.types and graph.edges.times is None):
        return []
    fraud = np.flatnonzero(labels.fraud)
    times = labels.times[fraud]
    if not len(dated := times[~np.isnan(times)]):
        return []
    bounds = np.unique(np.quantile(dated, np.linspace(0, 1, _PERIODS + 1), method="lower")).tolist()
    first_seen = _first_seen(cases)[fraud]
    windows, hidden = list[tuple[float, float]](), 0
    for cutoff, end in list(pairwise(bounds))[::-1][:_MOST_ROUNDS]:
        present = first_seen <= cutoff
        later = int((present & (times > cutoff) & (times <= end)).sum())
        if later and hidden < _ENOUGH_HIDDEN and (present & ~(times > cutoff)).any():
            windows, hidden = [(cutoff, end), *windows], hidden + later
    return windows if hidden >= _FEWEST_LATER else []


def _first_seen(cases: Cases) -> Floats:
    """A transaction is there from the start, since it is ranked when it has happened."""
    graph = cases.graph.without_resources
    if not cases.scope.types or graph.edges.times is None:
        return np.full(len(cases), -np.inf)
    first = np.full(graph.node_count, np.inf)
    for ends in (graph.edges.sources, graph.edges.targets):
        np.fmin.at(first, ends, graph.edges.times)
    return first[cases.rows]


def _before(cases: Cases, cutoff: float, end: float) -> Trial:
    graph, scope = cases.graph, cases.scope
    earlier, kept = cut(graph, cutoff) if scope.types else (graph, np.ones(graph.edge_count, bool))
    truth, members = scope.labels(graph).take(kept), scope.members(earlier)
    assert truth.times is not None
    later = members & (truth.times > cutoff)
    next_found = (later & (truth.times <= end))[members]
    # Were later transactions marked legit, as hidden nodes may be, a model would learn that late means safe.
    blind = _hiding(earlier, scope, truth, later).graph if scope.types else scope.relabelled(graph, truth.hiding(later))
    return Trial(blind, next_found & truth.fraud[members], next_found & truth.legit[members])


def _at_random(cases: Cases) -> Iterator[Trial]:
    graph, scope, labels = cases.graph, cases.scope, cases.labels
    parts = np.full(len(scope.members(graph)), -1, np.int8)
    for group in (labels.fraud, labels.legit):
        parts[thinned(cases.rows[group], len(cases))] = np.arange(group.sum()) % _MOST_ROUNDS
    rounds = min(_MOST_ROUNDS, labels.fraud_count, math.ceil(_ENOUGH_HIDDEN * _MOST_ROUNDS / labels.fraud_count))
    return (_hiding(graph, scope, scope.labels(graph), parts == part) for part in range(rounds))


def _hiding(graph: Graph, scope: Scope, truth: Labels, hidden: Mask) -> Trial:
    """Hidden fraud must look like fraud that nobody has found: where every case has a label, that is a 0."""
    members = scope.members(graph)
    disguise = UNKNOWN if truth.unknown[members].any() else LEGIT
    values = np.where(hidden, disguise, scope.labels(graph).values).astype(np.int8)
    hidden_legit = hidden & truth.legit & (disguise == UNKNOWN)
    return Trial(
        scope.relabelled(graph, replace(truth, values=values)), (hidden & truth.fraud)[members], hidden_legit[members]
    )


def baselines(cases: Cases) -> dict[str, Floats]:
    """What an analyst could sort by without a model."""
    if cases.scope.types:
        features = [catalogue.FEATURES[name] for name in ("degree", "fraud_degree", "fraud_exposure")]
    else:
        wanted = ("amount", "flagged_same_source", "flagged_same_target")
        features = [one for one in transactions.FEATURES if one.name in wanted and catalogue.applies(cases.graph, one)]
    return {feature.name: np.nan_to_num(cases.plain(Input(feature))[cases.rows]) for feature in features}


def _measure(
    design: Design,
    cutoff: float | None,
    trials: Iterator[Trial],
    scope: Scope,
    features: Sequence[str] | None,
) -> Backtest:
    truths, places, found = [], dict[str, list[Floats]](), dict[str, float]()
    labelled_truths, labelled_scores, top, candidates = [], [], 0, 0
    for trial in trials:
        ranking = rank(trial.graph, scope, features)
        listed = ~ranking.cases.labels.fraud
        truth = trial.hidden_fraud[listed]
        top, candidates = top or _top(ranking.cases.labels.fraud_count, len(truth)), len(truth)
        truths.append(truth)
        for name, scores in {MODEL: ranking.scores, **baselines(ranking.cases)}.items():
            found[name] = found.get(name, 0) + _found(truth, scores[listed], top)
            # Places in the list, unlike scores, can be compared between rounds.
            places.setdefault(name, []).append((rankdata(scores[listed]) / len(truth)).astype(np.float32))
        judged = trial.hidden_fraud | trial.hidden_legit
        labelled_truths.append(trial.hidden_fraud[judged])
        labelled_scores.append(ranking.scores[judged])
    truth, labelled, margins = map(np.concatenate, (truths, labelled_truths, labelled_scores))
    pooled = {name: np.concatenate(parts) for name, parts in places.items()}
    # AUROC, unlike precision, survives thinning the other cases.
    compared = np.concatenate([thinned(np.flatnonzero(side), _MOST_COMPARED) for side in (truth, ~truth)])
    hidden = int(truth.sum())
    results = {
        name: Result(
            found[name],
            share_estimate(found[name] / hidden, hidden),
            auroc_estimate(truth[compared], scores[compared]),
            auprc_estimate(truth, scores),
            auroc_gain(truth[compared], pooled[MODEL][compared], scores[compared]),
        )
        for name, scores in pooled.items()
    }
    labelled_auroc = auroc(labelled, margins) if (~labelled).sum() >= _FEWEST_LATER else None
    calibrated = design == "random" and _is_calibrated(labelled, expit(margins))
    return Backtest(design, cutoff, len(truths), hidden, candidates, top, results, labelled_auroc, calibrated)


def _top(known: int, candidates: int) -> int:
    """A round number of cases that an analyst who has found so many might review."""
    size = next((size for size in (10, 20, 50) if size >= 2 * known), 100)
    return max(min(size, candidates // 5), 1)


def _found(truth: Mask, scores: Floats, top: int) -> float:
    last = np.partition(scores, -top)[-top]
    above, tied = scores > last, scores == last
    return float(truth[above].sum() + truth[tied].mean() * (top - above.sum()))


def _is_calibrated(truth: Mask, chances: Floats) -> bool:
    """Whether each band of chances holds about as much fraud as it promises."""
    if min(truth.sum(), (~truth).sum()) < _FEWEST_TO_CALIBRATE:
        return False
    bands = np.digitize(chances, [0.05, 0.2, 0.5, 0.8])
    sizes, promised, met, variances = (
        np.bincount(bands, each) for each in (None, chances, truth, chances * (1 - chances))
    )
    return bool((np.abs(met - promised) <= np.maximum(3 * np.sqrt(variances), 0.03 * sizes)).all())
