"""Accuracy of find_suspects.

Each run loads the graph's files and the training labels alone, calls `find_suspects` with no options, and scores the
labelled nodes that were held back (for Tolokers, the official test nodes; its validation labels are not used). Figures
are the mean and standard deviation over the splits. The defaults were chosen while looking at other random splits of
these same sets, so expect a little less on new data.

Data: Tolokers by Likhobaba, Pavlichenko and Ustalov (2023), with the splits and GAT-sep figure of Platonov et al.
(2023); the Polynormer-r figure is second-hand. AMLSim by IBM, which is simulated. Bitcoin OTC by Kumar et al. (2016,
2018), without the ratings from which its labels were derived. Reddit by Kumar et al. (2019) and Liu et al. (2022).
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks import fraud_sets
from benchmarks.fraud_sets import FraudSet
from benchmarks.harness import Row


def _row(data: FraudSet, labels: str, scores: Iterable[pd.Series], target: str, reference: str = "") -> Row:
    runs = list(scores)
    row = {"Data": data.name, "Labels loaded": labels, "Splits": str(len(runs))}
    for name, measure in (("AUROC", roc_auc_score), ("AUPRC", average_precision_score)):
        values = [measure(data.truth[run.index], run) for run in runs]
        row[name] = f"{np.mean(values):.3f} ± {np.std(values):.3f}"
    return row | {"Target": target, "Published AUROC": reference}


def _random(data: FraudSet, share: float, count: int, target: str) -> Row:
    return _row(
        data, f"{share:.0%}", (data.scores(known).graphclue for known in data.random_splits(share, count)), target
    )


def rows() -> Iterator[Row]:
    tolokers, train, test = fraud_sets.tolokers(), *map(fraud_sets.tolokers_split, ("train", "test"))
    runs = (tolokers.scores(tolokers.truth[train[split]]).graphclue[test.index[test[split]]] for split in train)
    yield _row(tolokers, "official, 50%", runs, "AUROC 0.86, aim 0.88", "GAT-sep 0.838, Polynormer-r 0.859")
    yield _random(fraud_sets.amlsim(), 0.5, 3, "AUPRC 0.92")
    yield _random(fraud_sets.amlsim(amounts=False), 0.5, 3, "AUPRC 0.75")
    yield _random(fraud_sets.bitcoin_otc(), 0.5, 10, "AUROC 0.92")
    yield _random(fraud_sets.reddit(), 0.4, 5, "AUROC 0.70")
