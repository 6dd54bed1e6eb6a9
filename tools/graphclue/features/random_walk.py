"""Values that flow along edges until they settle: the Gauss-Seidel solver behind every PageRank, and Katz."""

import math

import numpy as np
from scipy.sparse import csr_array

from graphclue.compiled import Indices, adjacency, compiled
from graphclue.tables import Floats, Integers
from graphclue.work import checkpoint

DAMPING = 0.85
L1_ERROR = 1e-8
_UNWEIGHTED = np.empty(0)
_BLOCK = 1024


def stationary(
    incoming: csr_array, leaving: Floats | Integers, restart: Floats, weighted: bool, symmetric: bool
) -> Floats:
    """Where a walk with restarts spends its time. Nodes that no restart can reach get exactly 0.

    `incoming` has a row of arrivals per node, and `leaving` is each node's total outgoing weight.
    A walk at a dead end restarts.
    """
    if not restart.any():
        return np.zeros(len(restart))
    restart = restart / restart.sum()
    passed_on = np.divide(DAMPING, leaving, out=np.zeros(len(leaving)), where=leaving > 0)
    flow = _Flow(incoming, weighted, passed_on, restart)
    restarting, relaxation, before = 1 - DAMPING * restart[leaving > 0].sum(), 1.0, math.inf
    for sweep in range(1, 1000):
        change, total, stuck = flow.sweep(restarting, relaxation)
        # The residual is at most twice the change, and the error at most the residual over 1 - DAMPING.
        if 2 * change <= L1_ERROR * (1 - DAMPING) * total:
            break
        restarting = (1 - DAMPING) * total + DAMPING * stuck
        # Over-relaxation is safe on a symmetric system only. The rate seen so far says how much of it helps.
        if symmetric and sweep % 4 == 0 and (rate := change / before) > relaxation - 1:
            radius = (rate + relaxation - 1) / relaxation / math.sqrt(rate)
            relaxation = max(relaxation, _best_relaxation(min(radius, DAMPING)))
        before = change
    ranks = np.maximum(flow.values, 0)
    return ranks / ranks.sum()


def walk_sums(symmetric: csr_array, decay: float, radius: float) -> Floats:
    """For each node, its walks of every length k, each counting decay ** k. `radius` is the spectral radius."""
    ones = np.ones(symmetric.shape[0])
    flow, relaxation = _Flow(symmetric, False, decay * ones, ones), _best_relaxation(decay * radius)
    while True:
        change, total, _ = flow.sweep(1.0, relaxation)
        if change <= 1e-11 * total:
            return flow.values


def _best_relaxation(radius: float) -> float:
    """Young's factor, for a system whose plain iteration shrinks the error by `radius` each time."""
    return 2 / (1 + math.sqrt(1 - radius**2))


class _Flow:
    """Each node's value is its share of the restart, plus what its senders pass on of theirs."""

    def __init__(self, incoming: csr_array, weighted: bool, passed_on: Floats, restart: Floats) -> None:
        # Rows of one length in a run keep the branch predictor right, and blocks keep the memory close: twice as fast.
        keys = np.minimum(np.diff(incoming.indptr), 63) + (np.arange(len(restart), dtype=np.int32) // _BLOCK << 6)
        order = np.argsort(keys.astype(np.uint16), kind="stable").astype(np.uint32)
        self._system = order, *adjacency(incoming), incoming.data if weighted else _UNWEIGHTED, passed_on, restart
        self.values, self._offers = restart.copy(), restart * passed_on

    def sweep(self, restarting: float, relaxation: float) -> tuple[float, float, float]:
        """One pass. Returns the L1 change, the total value, and the value at dead ends."""
        checkpoint()
        return _sweep(*self._system, restarting, relaxation, self.values, self._offers)


@compiled
def _sweep(
    order: Indices,
    starts: Indices,
    senders: Indices,
    weights: Floats,
    passed_on: Floats,
    restart: Floats,
    restarting: float,
    relaxation: float,
    values: Floats,
    offers: Floats,
) -> tuple[float, float, float]:
    change = total = stuck = 0.0
    for node in order:
        arriving = restarting * restart[node]
        if len(weights):
            for edge in range(starts[node], starts[node + 1]):
                arriving += offers[senders[edge]] * weights[edge]
        else:
            for edge in range(starts[node], starts[node + 1]):
                arriving += offers[senders[edge]]
        step = relaxation * (arriving - values[node])
        value = values[node] = values[node] + step
        offers[node] = value * passed_on[node]
        change, total, stuck = change + abs(step), total + value, stuck + value * (passed_on[node] == 0)
    return change, total, stuck
