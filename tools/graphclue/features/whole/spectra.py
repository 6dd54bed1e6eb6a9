"""Eigenvalues of a graph's matrices: all of them on a small graph, and the few that matter on a large one."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import lobpcg

from graphclue.features.connectivity import components
from graphclue.features.effort import check_effort
from graphclue.features.whole.matrices import laplacian, symmetric_laplacian
from graphclue.graph import Graph
from graphclue.tables import Floats
from graphclue.work import checkpoint

SHOWN = 6
_DENSE_NODES = 1500
_STEPS_PER_SOLVE = 1e10
_TOLERANCE = 1e-6


class Extremes(NamedTuple):
    values: Floats
    error: float  # Each value is at most this far from an eigenvalue; 0 once the solver has converged.


class Spectra(NamedTuple):
    adjacency: Extremes  # The highest, falling.
    laplacian: Extremes  # The lowest of the largest component, rising from 0.
    normalised: Extremes  # The same for the symmetric Laplacian, whose eigenvalues the random-walk one shares.


def extreme_spectra(graph: Graph) -> Spectra:
    """Each component adds a zero to a Laplacian's spectrum, so the low end says something only within one."""

    def build() -> Spectra:
        largest = graph.with_nodes(components(graph) == np.bincount(components(graph)).argmax())
        highest = _lowest(-graph.adjacency(), None)
        return Spectra(
            highest._replace(values=0 - highest.values),
            _lowest(laplacian(largest), np.ones(largest.node_count)),
            _lowest(symmetric_laplacian(largest), np.sqrt(largest.degrees())),
        )

    return graph.cached("spectra", build, slow=True)


def whole_spectrum(matrix: csr_array) -> Floats:
    """Rising, for a symmetric matrix."""
    size = matrix.shape[0]
    instead = f"Leave out save_as to get the {SHOWN} that matter most, or save the matrix with export_features"
    check_effort(f"Finding all {size:,} eigenvalues", size**3 / 4, instead, memory=16 * size**2)
    checkpoint("finding eigenvalues")
    return np.linalg.eigvalsh(matrix.toarray()).astype(float).round(9) + 0  # No 1e-15 or -0 where 0 is meant.


def _lowest(matrix: csr_array, null_vector: Floats | None) -> Extremes:
    """By a block method, since one vector at a time would miss repeated eigenvalues."""
    size = matrix.shape[0]
    if size <= _DENSE_NODES:
        return Extremes(whole_spectrum(matrix)[:SHOWN], 0)

    def product(block: Floats) -> Floats:
        checkpoint("finding eigenvalues")
        return matrix @ block

    known = [] if null_vector is None else [0.0]
    start = np.random.default_rng(0).standard_normal((size, SHOWN - len(known)))
    with warnings.catch_warnings(action="ignore"):  # It warns when it stops short; the residuals say how short.
        values, vectors = lobpcg(
            product,
            start,
            M=diags_array(1 / matrix.diagonal()) if known else None,
            Y=None if null_vector is None else null_vector[:, None],
            tol=_TOLERANCE,
            maxiter=int(np.clip(_STEPS_PER_SOLVE / (5 * matrix.nnz + 500 * size), 30, 2000)),
            largest=False,
        )
    error = float(np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max())
    return Extremes(np.round([*known, *np.sort(values)], 8) + 0, error if error > 100 * _TOLERANCE else 0)
