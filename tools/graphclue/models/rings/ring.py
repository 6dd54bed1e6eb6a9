"""What every kind of ring has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from graphclue.graph import Graph
from graphclue.tables import Floats, Integers

Kind = Literal["dense", "shared_resource", "cycle", "scatter_gather", "fan_in", "fan_out"]


@dataclass(frozen=True, eq=False)
class Ring:
    kind: Kind
    # A cycle's are in the order travelled. A fan's start with its centre, a scatter-gather's with its two ends.
    members: Integers
    edges: Integers  # Rows of the edge table, without shared resources.
    log_chance: float  # Of how many rings as striking chance alone would put in the graph.
    resources: tuple[int, ...] = ()


class Candidates(NamedTuple):
    """Most are dismissed on a first estimate of their chance, so a Ring is made only when asked for."""

    log_chance: Floats
    ring: Callable[[int], Ring]


def edges_among(graph: Graph, members: Integers) -> Integers:
    """The rows between different members, found by bisection so that a hub among them costs little."""
    ordered, found = np.sort(members).astype(np.int32), [np.array([], int)]
    firsts, stops = (np.searchsorted(graph.edges.sources, ordered + step) for step in (0, 1))
    for member, first, stop in zip(ordered, firsts, stops, strict=True):
        targets = graph.edges.targets[first:stop]
        lows, highs = targets.searchsorted(ordered), targets.searchsorted(ordered, "right")
        linked = (highs > lows) & (ordered != member)
        found += map(np.arange, first + lows[linked], first + highs[linked])
    return np.concatenate(found)
