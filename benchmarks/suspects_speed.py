"""Time to ranked suspects.

From the files to the reply, with training, back-test and reasons, and with half of the labels loaded. Nothing is
cached but the compiled loops. A call must answer within 44 seconds, or carry on in the background. The data is credited
under [accuracy](suspects.md).
"""

from collections.abc import Iterator
from functools import partial

import graphclue
from benchmarks import fraud_sets
from benchmarks.harness import Row, duration, timed


def rows() -> Iterator[Row]:
    graphclue.load("payments:3000").find_suspects()  # Compiles the loops. A repeat would come from the disk cache.
    seconds, _ = timed(lambda: graphclue.load("payments").find_suspects(), repeats=1)
    yield {"Data": "The synthetic payments sample", "Time": duration(seconds)}
    for load in (fraud_sets.bitcoin_otc, fraud_sets.reddit, fraud_sets.amlsim, fraud_sets.tolokers):
        data = load()
        seconds, _ = timed(partial(data.scores, next(data.random_splits(0.5, 1))), repeats=1)
        yield {"Data": data.name, "Time": duration(seconds)}
