"""Closed triads: how many of a node's neighbours deal with each other, split by their labels."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclue.compiled import Indices, adjacency, compiled
from graphclue.features.definition import Evidence, Family, Feature
from graphclue.features.degrees import busiest_first
from graphclue.graph import Graph
from graphclue.labels import FRAUD, LEGIT
from graphclue.settings import settings
from graphclue.tables import Floats, Integers, Mask
from graphclue.words import listed
from graphclue.work import map_chunks

Counts = NDArray[np.int64]
Corners = Callable[[int, NDArray[np.int8]], Mask]

_FEWEST_EDGES, _MOST_EDGES = 40_000, 1_000_000  # In a chunk.
_NEIGHBOURS_SEARCHED = 40
_MARK = 40  # A slot holds a running count below this bit, and whether its node is a counted corner above it.


class _Oriented(NamedTuple):
    starts: Indices
    higher: Indices
    counted: NDArray[np.uint8]


def triangle_counts(graph: Graph) -> Counts:
    return graph.cached("triangles", lambda: _count(graph, np.ones(graph.node_count, bool)))


def clustering(graph: Graph) -> Floats:
    def build() -> Floats:
        return 2 * triangle_counts(graph) / np.maximum(graph.degrees() * (graph.degrees() - 1), 1)

    return graph.cached("clustering", build)


def triangle_work(graph: Graph) -> float:
    return 15 * graph.edge_count + graph.node_count


def _among(graph: Graph, group: str) -> Counts:
    """Triangles whose two other corners are both in the group."""
    members = {"fraud": graph.labels.fraud, "legit": graph.labels.legit, "not fraud": ~graph.labels.fraud}[group]
    return graph.cached(("triangles among", group), lambda: _count(graph, members), labels=True)


def _count(graph: Graph, members: Mask) -> Counts:
    def orient() -> tuple[Indices, Indices]:
        starts, higher = np.zeros(graph.node_count + 1, np.uint32), np.empty(graph.adjacency().nnz // 2 + 1, np.uint32)
        _orient(*adjacency(graph.adjacency()), graph.degrees().astype(np.uint32), starts, higher)
        return starts, higher

    starts, higher = graph.cached("oriented by degree", orient)
    # Counts are exact however they are cut, and every chunk costs a pass over the nodes, so there are few.
    chunk_count = max(min(len(higher) // _FEWEST_EDGES + 1, settings().threads), len(higher) // _MOST_EDGES)
    cuts = np.searchsorted(starts, np.linspace(0, starts[-1], chunk_count + 1).astype(np.uint32)).tolist()
    oriented = _Oriented(starts, higher, members.view(np.uint8))
    parts = map_chunks(_count_chunk, oriented, list(map(slice, cuts, cuts[1:])), "counting triangles")
    return sum(parts, np.zeros(graph.node_count, np.int64))


def _count_chunk(graph: _Oriented, nodes: slice) -> Counts:
    counts, slots = np.zeros((2, len(graph.counted)), np.int64)
    _count_from(*graph, nodes.start, nodes.stop, counts, slots)
    return counts


@compiled
def _orient(starts: Indices, neighbours: Indices, degrees: Indices, new_starts: Indices, higher: Indices) -> None:
    """Keep each edge at its end of lower degree, so that no list is long, even a hub's."""
    kept = 0
    for node in range(len(degrees)):
        for edge in range(starts[node], starts[node + 1]):
            other = higher[kept] = neighbours[edge]
            kept += degrees[other] + (other > node) > degrees[node]
        new_starts[node + 1] = kept


@compiled
def _count_from(
    starts: Indices, higher: Indices, counted: NDArray[np.uint8], first: int, stop: int, counts: Counts, slots: Counts
) -> None:
    """Each triangle is met once, as low -> middle -> high. The inner loop has no branch to mispredict."""
    for low in range(first, stop):
        for edge in range(starts[low], starts[low + 1]):
            slots[higher[edge]] = np.int64(counted[higher[edge]]) << _MARK
        for edge in range(starts[low], starts[low + 1]):
            middle, closed = higher[edge], 0
            step = np.int64(counted[middle])
            if step or counted[low]:
                for onward in range(starts[middle], starts[middle + 1]):
                    slot = slots[higher[onward]]
                    slots[higher[onward]] = slot + step
                    closed += slot >> _MARK
                counts[low] += step * closed
                counts[middle] += counted[low] * closed
        for edge in range(starts[low], starts[low + 1]):
            high = higher[edge]
            counts[high] += counted[low] * (slots[high] & ((1 << _MARK) - 1))
            slots[high] = 0


def shared_neighbours(graph: Graph, one: int, other: int) -> Integers:
    few, many = sorted((graph.neighbours(one), graph.neighbours(other)), key=len)
    return few[many[np.searchsorted(many, few) % len(many)] == few] if len(few) else few


def some_triangles(graph: Graph, node: int, fits: Corners | None = None) -> Evidence | None:
    labels, found = graph.labels.values, list[tuple[int, int]]()
    neighbours = busiest_first(graph, graph.neighbours(node)) if triangle_counts(graph)[node] else np.array([], int)
    if fits:  # Try first the neighbours whose label can be a corner of such a triangle.
        possible = np.array([fits(label, np.arange(-1, 2, dtype=np.int8)).any() for label in (LEGIT, FRAUD, -1)])
        neighbours = neighbours[possible[labels[neighbours]]]
        neighbours = neighbours[np.argsort(labels[neighbours] != FRAUD, kind="stable")]
    for one in neighbours[:_NEIGHBOURS_SEARCHED].tolist():
        others = shared_neighbours(graph, node, one)
        others = others[fits(labels[one], labels[others])] if fits else others
        found += [(one, other) for other in others[:5].tolist() if (other, one) not in found]
        if len(found) >= 3:
            break
    pairs = (f"{graph.mention(one)} with {graph.mention(other)}" for one, other in found[:3])
    return Evidence(f"such as {listed(pairs)}", np.unique(found[:3])) if found else None


def _split(name: str, corners: str, compute: Callable[[Graph], Counts], fits: Corners) -> Feature:
    return Feature(
        f"{name}_triangles",
        f"Triangles in which {corners}",
        "triangles through the node, split by the labels of the two other corners",
        compute,
        f"is in {{value}} {{triangle}} in which {corners}",
        partial(some_triangles, fits=fits),
        labels="others",
        needs=("labels",),
        work=triangle_work,
    )


_FEATURES = [
    Feature(
        "triangles",
        "Pairs of neighbours that are linked to each other",
        "triangles through the node",
        triangle_counts,
        "is in {value} {triangle}",
        some_triangles,
        work=triangle_work,
    ),
    _split(
        "fraud",
        "both others are known fraudsters",
        lambda graph: _among(graph, "fraud"),
        lambda one, others: (others == FRAUD) & (one == FRAUD),
    ),
    _split(
        "semi_fraud",
        "exactly one other is a known fraudster",
        lambda graph: triangle_counts(graph) - _among(graph, "fraud") - _among(graph, "not fraud"),
        lambda one, others: (others == FRAUD) != (one == FRAUD),
    ),
    _split(
        "legit",
        "both others are marked as not flagged",
        lambda graph: _among(graph, "legit"),
        lambda one, others: (others == LEGIT) & (one == LEGIT),
    ),
    _split(
        "unknown",
        "neither other is a known fraudster and at least one is unlabelled",
        lambda graph: _among(graph, "not fraud") - _among(graph, "legit"),
        lambda one, others: (others != FRAUD) & (one != FRAUD) & ((others != LEGIT) | (one != LEGIT)),
    ),
    Feature(
        "clustering",
        "The share of pairs of neighbours that are linked to each other",
        "triangles / (degree x (degree - 1) / 2); 0 below two neighbours",
        clustering,
        "has {percent} of its pairs of neighbours linked to each other",
        some_triangles,
        work=triangle_work,
    ),
]

FAMILIES = [Family("triads", "How many of a node's neighbours deal with each other, and who they are", _FEATURES)]
