"""Influence that comes from influential neighbours: eigenvector and Katz centrality."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse import csr_array

from graphclue.errors import GraphclueError
from graphclue.features.connectivity import components
from graphclue.features.definition import Feature, Option, positive
from graphclue.features.degrees import busiest_neighbours
from graphclue.features.random_walk import walk_sums
from graphclue.graph import Graph
from graphclue.tables import Floats
from graphclue.work import checkpoint

_TOLERANCE = 1e-11
_MOST_STEPS = 2e10
_BASIS_FLOATS = 2e7


class Leading(NamedTuple):
    value: float
    vector: Floats
    residual: float  # Relative to the value.


def leading_eigenpair(graph: Graph) -> Leading:
    """Where components tie for the largest eigenvalue, the vector is the one that power iteration from ones finds."""

    def build() -> Leading:
        leading = Leading(0.0, np.ones(graph.node_count), math.inf)
        size = int(np.clip(_BASIS_FLOATS / max(graph.node_count, 1), 20, 1000))
        for _ in range(max(10, int(_MOST_STEPS / size / (graph.adjacency().nnz + 10 * graph.node_count + 1e4)))):
            if (leading := _lanczos(graph.adjacency(), leading.vector, size)).residual <= _TOLERANCE:
                break
        vector = np.abs(leading.vector)
        # What is left on a lesser component is only the solver's error.
        vector[np.bincount(components(graph), vector**2)[components(graph)] < 1e-12] = 0
        return leading._replace(vector=vector / _norm(vector))

    return graph.cached("leading eigenpair", build)


def spectral_radius(graph: Graph) -> float:
    return leading_eigenpair(graph).value if graph.adjacency().nnz else 0.0


def _norm(vector: Floats) -> float:
    # Not BLAS, whose sums depend on its thread count.
    return math.sqrt(np.einsum("i,i", vector, vector))


def _lanczos(matrix: csr_array, start: Floats, size: int) -> Leading:
    """Not ARPACK: that fails on two nodes, and restarts at random on regular graphs and tied components."""
    basis, diagonal, beside = np.empty((size + 1, len(start))), np.empty(size), np.zeros(size + 1)
    basis[0], basis[-1] = start / _norm(start), 0
    for step in range(size):
        checkpoint()
        product = matrix @ basis[step] - beside[step - 1] * basis[step - 1]
        diagonal[step] = np.einsum("i,i", product, basis[step])
        product -= diagonal[step] * basis[step]
        beside[step] = _norm(product)
        if step % (4 + step // 64 * 8) == 3 or step == size - 1 or beside[step] <= _TOLERANCE * max(diagonal[0], 1):
            values, vectors = eigh_tridiagonal(
                diagonal[: step + 1], beside[:step], select="i", select_range=(step, step)
            )
            residual = abs(beside[step] * vectors[-1, 0]) / max(values[0], 1)
            if residual <= _TOLERANCE:
                break
        np.divide(product, beside[step], out=basis[step + 1])
    return Leading(float(values[0]), np.einsum("s,si", vectors[:, 0], basis[: step + 1]), residual)


def _unconverged(graph: Graph) -> str | None:
    if not graph.node_count or (residual := leading_eigenpair(graph).residual) <= 1e-8:
        return None
    return f"Eigenvector centrality is an estimate here (residual {residual:.1g}): the top eigenvalues nearly coincide."


def _katz(graph: Graph, decay: float | None = None) -> Floats:
    matrix, radius = graph.adjacency(), spectral_radius(graph)
    decay = decay or 0.5 / max(radius, 1)
    if decay * radius >= 1 - 1e-6:
        raise GraphclueError(
            f"Katz centrality diverges with a decay of {decay:g}: on this graph it must be below {1 / radius:.6g}, "
            "which is 1 / the spectral radius. Ask for katz alone to get half of that."
        )
    scores = walk_sums(matrix, decay, radius)
    return scores / _norm(scores)


def _work(graph: Graph) -> float:
    return 100 * graph.edge_count + 200 * graph.node_count


FEATURES = [
    Feature(
        "eigenvector",
        "Influence from having influential neighbours",
        "the adjacency matrix's leading eigenvector, non-negative and of unit length",
        lambda graph: leading_eigenpair(graph).vector,
        "has an eigenvector centrality of {value}",
        busiest_neighbours,
        work=_work,
        caveat=_unconverged,
    ),
    Feature(
        "katz",
        "Influence through walks of every length, the longer counting less",
        "(I - decay x A)^-1 times ones, scaled to unit length; decay is 0.5 / the spectral radius",
        _katz,
        "has a Katz centrality of {value}",
        busiest_neighbours,
        work=_work,
        option=Option("decay", "the decay, above 0 and below 1 / the spectral radius", positive),
    ),
]
