"""Where a random walk with restarts spends its time: the solver behind every PageRank."""

import math

import numpy as np
from scipy.sparse import csr_array

from graphclue.compiled import Indices, adjacency, compiled
from graphclue.tables import Floats, Integers
from graphclue.work import checkpoint

DAMPING = 0.85
L1_ERROR = 1e-8
_UNWEIGHTED = np.empty(0)


def stationary(
    incoming: csr_array, leaving: Floats | Integers, restart: Floats, weighted: bool, symmetric: bool
) -> Floats:
    """`incoming` has a row of arrivals per node, and `leaving` is each node's total outgoing weight.

    A walk at a dead end restarts. Nodes that no restart can reach get exactly 0.
    """
    if not restart.any():
        return np.zeros(len(restart))
    restart = restart / restart.sum()
    passed_on = np.divide(DAMPING, leaving, out=np.zeros(len(leaving)), where=leaving > 0)
    ranks, restarting, relaxation, before = restart.copy(), 1 - DAMPING * restart[leaving > 0].sum(), 1.0, math.inf
    offers, weights = ranks * passed_on, incoming.data if weighted else _UNWEIGHTED
    for sweep in range(1, 1000):
        checkpoint()
        change, total, stuck = _sweep(
            *adjacency(incoming), weights, passed_on, restart, restarting, relaxation, ranks, offers
        )
        # The residual is at most twice the change, and the error at most the residual over 1 - DAMPING.
        if 2 * change <= L1_ERROR * (1 - DAMPING) * total:
            break
        restarting = (1 - DAMPING) * total + DAMPING * stuck
        if symmetric and sweep == 5:
            # Young's best over-relaxation for the rate seen so far; it is safe on a symmetric system only.
            relaxation = 2 / (1 + math.sqrt(1 - min(change / before, DAMPING**2)))
        before = change
    ranks = np.maximum(ranks, 0)
    return ranks / ranks.sum()


@compiled
def _sweep(
    starts: Indices,
    senders: Indices,
    weights: Floats,
    passed_on: Floats,
    restart: Floats,
    restarting: float,
    relaxation: float,
    ranks: Floats,
    offers: Floats,
) -> tuple[float, float, float]:
    """One Gauss-Seidel pass. Returns the L1 change, the total rank, and the rank at dead ends."""
    change = total = stuck = 0.0
    for node in range(len(ranks)):
        arriving = restarting * restart[node]
        if len(weights):
            for edge in range(starts[node], starts[node + 1]):
                arriving += offers[senders[edge]] * weights[edge]
        else:
            for edge in range(starts[node], starts[node + 1]):
                arriving += offers[senders[edge]]
        step = relaxation * (arriving - ranks[node])
        rank = ranks[node] = ranks[node] + step
        offers[node] = rank * passed_on[node]
        change, total, stuck = change + abs(step), total + rank, stuck + rank * (passed_on[node] == 0)
    return change, total, stuck
