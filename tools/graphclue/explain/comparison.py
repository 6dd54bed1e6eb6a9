"""Where a value stands among nodes of the same type."""

import math
from dataclasses import dataclass

import numpy as np

from graphclue.features import catalogue
from graphclue.features.definition import Feature
from graphclue.graph import Graph
from graphclue.labels import Labels
from graphclue.tables import Floats
from graphclue.words import number, percent, plural


@dataclass(frozen=True)
class Standing:
    """Shares are of the peers that have a value."""

    value: float
    below: float
    above: float
    peers: int
    typical: float
    typical_fraud: float | None
    typical_rest: float | None

    @property
    def percentile(self) -> float:
        """Ties count half, so a value that everybody shares is at 50."""
        return round(50 * (1 + self.below - self.above), 1)

    @property
    def high(self) -> bool:
        return self.below >= self.above

    @property
    def surprise(self) -> float:
        """Bits: minus the logarithm of the share of peers that are at least as extreme."""
        return -math.log2(max(1 - max(self.below, self.above), 1 / self.peers))

    def sentence(self, node_type: str) -> str:
        peers = plural(node_type)
        if self.below == self.above == 0:
            return f"the same for all {peers}"
        rank = f"{'higher' if self.high else 'lower'} than {percent(min(max(self.below, self.above), 0.999))}"
        if max(self.below, self.above) < 0.5 < (tied := 1 - self.below - self.above):
            rank = f"the same as {percent(tied)}"
        typical = number(self.typical)
        if self.typical_fraud is not None and self.typical_rest is not None:
            typical = f"{number(self.typical_fraud)} for known fraud and {number(self.typical_rest)} for the rest"
        return f"{rank} of {peers}; typical is {typical}"


class Peers:
    """One column's values among one type's nodes."""

    def __init__(self, values: Floats, labels: Labels) -> None:
        defined = ~np.isnan(values)
        self._sorted = np.sort(values[defined])
        self._typical = [_median(values[defined & group]) for group in (defined, labels.fraud, ~labels.fraud)]

    def standing(self, value: float) -> Standing | None:
        everyone, fraud, rest = self._typical
        if math.isnan(value) or everyone is None:
            return None
        # Values that differ only by rounding are ties.
        margin, count = abs(value) * 1e-7, len(self._sorted)
        below, not_above = self._sorted.searchsorted(value - margin), self._sorted.searchsorted(value + margin, "right")
        return Standing(value, int(below) / count, 1 - int(not_above) / count, count, everyone, fraud, rest)


def peers(graph: Graph, feature: Feature, node_type: str) -> Peers:
    def build() -> Peers:
        span = graph.span(node_type)
        return Peers(catalogue.values(graph, feature)[span], graph.labels.take(span))

    return graph.cached(("peers", feature.name, node_type), build, labels=True)


def standing(graph: Graph, feature: Feature, node: int) -> Standing | None:
    """None if the feature is undefined for the node."""
    return peers(graph, feature, graph.type_of(node)).standing(float(catalogue.values(graph, feature)[node]))


def _median(values: Floats) -> float | None:
    return float(np.median(values)) if len(values) else None
