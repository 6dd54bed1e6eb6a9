"""Accuracy of find_suspects from 30 known fraudsters.

Thirty fraudsters drawn at random are the only labels loaded. Each cell is the AUROC and AUPRC over all the other
labelled nodes, averaged over five draws, for `find_suspects` and for `rank_nodes` by a single feature. The last column
counts the draws in which the list has a higher AUROC than the best of the three. The data is credited under
[accuracy](suspects.md).
"""

from collections.abc import Iterator

import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import fraud_sets
from benchmarks.harness import Row

DRAWS = 5


def rows() -> Iterator[Row]:
    loaders = (fraud_sets.tolokers, fraud_sets.amlsim, fraud_sets.bitcoin_otc, fraud_sets.reddit)
    for data in (load() for load in loaders):
        draws = (data.truth[data.truth == 1].sample(30, random_state=seed) for seed in range(DRAWS))
        runs = [data.scores(known, baselines=True) for known in draws]
        auroc, auprc = (
            pd.DataFrame({name: measure(data.truth[run.index], run[name]) for name in run} for run in runs)
            for measure in (roc_auc_score, average_precision_score)
        )
        cells = {name: f"{auroc[name].mean():.3f} / {auprc[name].mean():.3f}" for name in auroc}
        yield {"Data": data.name, **cells, "Best in": f"{(auroc.idxmax(axis=1) == 'graphclue').sum()} of {DRAWS}"}
