"""The diameter and the mean path length, in hops, over the pairs that some path joins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclue.compiled import Indices, adjacency, compiled
from graphclue.features.traversal.breadth import tally_by_distance
from graphclue.features.traversal.sources import choose_sources, components
from graphclue.graph import Graph
from graphclue.tables import Floats, Integers
from graphclue.work import checkpoint

# Sources times edges, on a graph whose paths are short.
_BUDGET = 1e11
_MOST_ROUNDS = 64


class Diameter(NamedTuple):
    """Exact where the two bounds meet."""

    lowest: int
    highest: int
    ends: tuple[int, int]  # Two nodes that are `lowest` apart.


class MeanDistance(NamedTuple):
    value: float
    error: float | None  # The standard error of an estimate.


def diameter(graph: Graph) -> Diameter:
    """Bounds every node's eccentricity from a few searches (Takes and Kosters, CIKM 2011), then checks the rest."""

    def build() -> Diameter:
        found, doubtful = _bounded(graph)
        edges = np.bincount(components(graph), graph.degrees())[components(graph)] / 2
        if not len(doubtful) or edges[doubtful].sum() > _budget(found.lowest):
            return found
        hops = np.arange(1, found.highest + 1)[:, None]
        while len(doubtful := np.flatnonzero(tally_by_distance(graph, doubtful, 1.0 * (hops > found.lowest)))):
            distances = _hops_from(graph, doubtful[:1])
            found = found._replace(lowest=int(distances.max()), ends=(int(doubtful[0]), int(distances.argmax())))
        return found._replace(highest=found.lowest)

    return graph.cached("diameter", build)


def _bounded(graph: Graph) -> tuple[Diameter, Integers]:
    """Also returns the nodes that might still be an end of a longer path. All components are searched at once."""
    component, degrees = components(graph), graph.degrees()
    low, high = np.zeros(graph.node_count, np.int32), np.bincount(component).astype(np.int32)[component] - 1
    longest, ends = 0, (0, 0)
    doubtful, unsettled = np.flatnonzero(high), np.flatnonzero(high)
    for turn in range(_MOST_ROUNDS):
        checkpoint("bounding the diameter")
        # Central nodes lower the upper bounds, and outlying ones raise the lower bound.
        pool, priority = (doubtful, high) if turn % 2 else (unsettled, -low)
        roots = _best_of_each(pool, priority[pool] + degrees[pool] / graph.node_count, component)
        distances = _hops_from(graph, roots[roots >= 0])
        eccentricity = np.zeros(len(roots), np.int32)
        np.maximum.at(eccentricity, component, distances)
        if distances[far := int(distances.argmax())] > longest:
            longest, ends = int(distances[far]), (int(roots[component[far]]), far)
        reach = eccentricity[component]
        np.maximum(low, np.maximum(distances, reach - distances), out=low)
        np.minimum(high, reach + distances, out=high, where=distances >= 0)
        if not len(doubtful := doubtful[high[doubtful] > longest]):
            break
        still_open = np.bincount(component[doubtful], minlength=len(roots)) > 0
        unsettled = np.flatnonzero(still_open[component] & (low < high))
    return Diameter(longest, int(high.max(initial=longest)), ends), doubtful


def _best_of_each(nodes: Integers, scores: Floats, component: Integers) -> Integers:
    """For each component, the one of `nodes` with the highest score, or -1."""
    best = np.full(component.max() + 1, -np.inf)
    np.maximum.at(best, component[nodes], scores)
    winners, chosen = nodes[scores == best[component[nodes]]], np.full(len(best), -1)
    np.maximum.at(chosen, component[winners], winners)
    return chosen


def mean_distance(graph: Graph) -> MeanDistance:
    def build() -> MeanDistance:
        span = diameter(graph)
        sources, hops = choose_sources(graph, _budget(span.lowest)), np.arange(1.0, span.highest + 1)
        worth = np.column_stack([np.ones_like(hops), hops])
        in_full, sampled = (tally_by_distance(graph, some, worth) for some in (sources.every, sources.sampled))
        pairs, total = (in_full + sources.weight * sampled).sum(axis=0)
        if sources.weight <= 1:
            return MeanDistance(total / pairs, None)
        # Distances are symmetric, so the spread among the nodes reached stands for that among the sources.
        reached, summed = sampled[sampled[:, 0] > 0].T
        return MeanDistance(total / pairs, float(np.std(summed / reached)) / len(sources.sampled) ** 0.5)

    return graph.cached("mean distance", build)


def _budget(longest: int) -> float:
    """The longer the paths, the less that searches run side by side can share."""
    return _BUDGET / np.clip(longest / 10, 1, 200)


def _hops_from(graph: Graph, roots: Integers) -> NDArray[np.int32]:
    """To the nearest root; -1 where there is no path."""
    distances, queue = np.full(graph.node_count, -1, np.int32), np.empty(graph.node_count + 1, np.uint32)
    distances[roots], queue[: len(roots)] = 0, roots
    spread(*adjacency(graph.adjacency()), queue, len(roots), distances)
    return distances


@compiled
def spread(starts: Indices, targets: Indices, queue: Indices, tail: int, distances: NDArray[np.int32]) -> int:
    """Breadth-first search from `queue[:tail]` into the nodes at distance -1. Returns the queue's final length."""
    head = 0
    while head < tail:
        node = queue[head]
        head += 1
        for edge in range(starts[node], starts[node + 1]):
            other = targets[edge]
            if distances[other] < 0:
                distances[other], queue[tail] = distances[node] + 1, other
                tail += 1
    return tail
