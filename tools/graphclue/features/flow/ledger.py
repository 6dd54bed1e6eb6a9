"""Each node's transfers in time order, and how sentences cite them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphclue.features.definition import Evidence
from graphclue.features.degrees import Way
from graphclue.graph import Graph
from graphclue.tables import Floats, Integers, Mask
from graphclue.words import counted, listed, number

WAYS: tuple[Way, Way] = ("in", "out")
VERBS = {"in": "received", "out": "sent"}
_TRANSFERS_PER_CHUNK = 200_000


@dataclass(frozen=True)
class Ledger:
    """One run of entries per node, earliest first and undated last. Self-loops are left out."""

    starts: Integers  # int64, one more than there are nodes.
    rows: Integers  # int32 rows of the edge table.
    others: Integers  # int32 counterparties.

    @property
    def counts(self) -> Integers:
        return np.diff(self.starts)

    def of(self, node: int) -> Integers:
        return self.rows[self.starts[node] : self.starts[node + 1]]

    def spread(self, per_node: NDArray[Any]) -> NDArray[Any]:
        """Each node's value at each of its entries."""
        return np.repeat(per_node, self.counts)

    def reduce(self, operation: np.ufunc, values: Floats | Mask, empty: float = 0) -> Floats:
        """One value per node from one per entry."""
        reduced, active = np.full(len(self.starts) - 1, empty, float), self.counts > 0
        reduced[active] = operation.reduceat(values, self.starts[:-1][active], dtype=float)
        return reduced

    def chunks(self) -> list[slice]:
        """Runs of nodes with about the same number of entries. There is always at least one."""
        marks = np.arange(_TRANSFERS_PER_CHUNK, len(self.rows), _TRANSFERS_PER_CHUNK)
        cuts = [0, *np.searchsorted(self.starts, marks).tolist(), len(self.starts) - 1]
        return list(map(slice, cuts, cuts[1:]))

    def part(self, nodes: slice) -> "Ledger":
        entries = slice(self.starts[nodes.start], self.starts[nodes.stop])
        return Ledger(
            self.starts[nodes.start : nodes.stop + 1] - entries.start, self.rows[entries], self.others[entries]
        )


def ledger(graph: Graph, way: Way, directed_only: bool = False) -> Ledger:
    """An undirected edge counts both ways, unless it is left out because money must be followed."""
    directed_only = directed_only or all(relation.directed for relation in graph.relations)

    def build() -> Ledger:
        edges, rows = graph.edges, _by_time(graph)
        near, far = (edges.targets, edges.sources) if way == "in" else (edges.sources, edges.targets)
        copies = np.where(graph.edge_is_directed, np.int8(1), np.int8(0 if directed_only else 2)) * (near != far)
        rows = np.repeat(rows, copies[rows])
        owners = near[rows]
        second = np.flatnonzero(rows[1:] == rows[:-1]) + 1
        owners[second] = far[rows[second]]
        # Transposing is a counting sort, which keeps the time order.
        table = csr_array((rows, owners, np.arange(len(rows) + 1, dtype=np.int32)), (len(rows), graph.node_count))
        by_node = table.tocsc()
        starts, rows = by_node.indptr.astype(np.int64), by_node.data
        others = (near + far)[rows] - np.repeat(np.arange(graph.node_count, dtype=np.int32), np.diff(starts))
        return Ledger(starts, rows, others)

    return graph.cached(("ledger", way, directed_only), build)


def _by_time(graph: Graph) -> Integers:
    def build() -> Integers:
        return np.argsort(times(graph), kind="stable").astype(np.int32)

    return graph.cached("edges by time", build)


def times(graph: Graph) -> Floats:
    return np.broadcast_to(np.nan, graph.edge_count) if graph.edges.times is None else graph.edges.times


def amounts(graph: Graph) -> Floats:
    return np.broadcast_to(np.nan, graph.edge_count) if graph.edges.amounts is None else graph.edges.amounts


class Scale:
    """A column's known values in order, to say what share of all transfers a range holds."""

    def __init__(self, values: Floats) -> None:
        self.ordered = np.sort(values[~np.isnan(values)])

    def share(self, low: Floats, high: Floats) -> Floats:
        """Both ends included; 1 where an end is unknown."""
        inside = self.ordered.searchsorted(high, "right") - self.ordered.searchsorted(low)
        return np.where(np.isnan(high - low), 1, inside / max(len(self.ordered), 1))

    @property
    def extent(self) -> float:
        """The range, judged from its middle so that a few stray values do not stretch it."""
        if not (count := len(self.ordered)):
            return 0.0
        middle = (self.ordered[-1 - count // 20] - self.ordered[count // 20]) / 0.9
        return float(middle or self.ordered[-1] - self.ordered[0])


def time_scale(graph: Graph) -> Scale:
    return graph.cached("time scale", lambda: Scale(times(graph)))


def amount_scale(graph: Graph) -> Scale:
    return graph.cached("amount scale", lambda: Scale(amounts(graph)))


def window(graph: Graph) -> float:
    """The graph's own pace: the median wait between one node's transfers, to two digits."""

    def build() -> float:
        for way in reversed(WAYS):
            book = ledger(graph, way)
            waits = np.diff(times(graph)[book.rows], append=np.nan)
            waits[book.starts[1:][book.counts > 0] - 1] = np.nan
            if len(waits := waits[waits > 0]) >= 20:
                return _rounded(graph, float(np.median(waits)))
        return _rounded(graph, time_scale(graph).extent)

    return graph.cached("window", build)


def _unit(graph: Graph, length: float) -> tuple[float, str]:
    units = [(86_400, "day"), (3_600, "hour"), (60, "minute")] if graph.clock == "date" else []
    smallest = (1, "second" if graph.clock == "date" else "step")
    return next((unit for unit in units if length >= unit[0]), smallest)


def _rounded(graph: Graph, length: float) -> float:
    size, _ = _unit(graph, length)
    return float(f"{length / size:.2g}") * size


def duration(graph: Graph, length: float) -> str:
    """Rounded up, so that "within" stays true."""
    size, unit = _unit(graph, length)
    scale = 1 if length >= 10 * size else 10 if length >= size else 1000
    return counted(math.ceil(round(length / size * scale, 6)) / scale, unit)


def transfer(graph: Graph, row: int, seen_from: int | None = None) -> str:
    """ "120 from a to b (2024-03-01)", without the end that it is seen from."""
    ends = {"from": graph.edges.sources[row], "to": graph.edges.targets[row]}
    parts = [] if np.isnan(amount := amounts(graph)[row]) else [number(amount)]
    parts += [f"{word} {graph.mention(end)}" for word, end in ends.items() if end != seen_from]
    when = graph.when(times(graph)[row])
    return " ".join(parts) + (f" at {when}" if when else "")


def cite(graph: Graph, node: int, rows: Integers, lead: str = "", most: int = 3) -> Evidence | None:
    """Names the first few of the node's transfers in `rows`, and carries them all."""
    if not len(rows):
        return None
    named = listed((transfer(graph, row, node) for row in rows[:most]), most, total=len(rows))
    ends = np.column_stack([graph.edges.sources[rows], graph.edges.targets[rows]]).ravel()
    return Evidence(f"{lead} {named}".strip(), list(dict.fromkeys(ends[ends != node].tolist())), rows)
