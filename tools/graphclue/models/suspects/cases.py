"""What is ranked, nodes or transactions, and the columns that describe it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from graphclue.features import catalogue, transactions
from graphclue.features.definition import Feature
from graphclue.graph import Graph
from graphclue.labels import Labels
from graphclue.models.boosting import Matrix
from graphclue.tables import Floats, Integers, Mask
from graphclue.work import checkpoint

End = Literal["source", "target"]
_LARGEST = 1e30  # Fits single precision.


@dataclass(frozen=True)
class Scope:
    """The nodes of these types, or the transactions if there are none."""

    types: tuple[str, ...]

    @property
    def noun(self) -> str:
        return "transaction" if not self.types else self.types[0] if len(self.types) == 1 else "node"

    def members(self, graph: Graph) -> Mask:
        if not self.types:
            return transactions.is_transaction(graph)
        return np.array([kind.name in self.types for kind in graph.types], bool)[graph.nodes.types]

    def labels(self, graph: Graph) -> Labels:
        return graph.labels if self.types else transactions.flags(graph)

    def relabelled(self, graph: Graph, labels: Labels) -> Graph:
        return graph.with_labels(labels) if self.types else graph.with_labels(graph.labels, labels)


def implied_scope(graph: Graph) -> Scope:
    """Flagged transactions; else the types that known fraudsters have; else the type that starts the most edges."""
    core = graph.without_resources
    if transactions.flags(graph).fraud_count > core.labels.fraud_count:
        return Scope(())
    codes = np.unique(core.nodes.types[core.labels.fraud])
    if not len(codes):
        codes = np.bincount(core.nodes.types[core.edges.sources], minlength=1).argmax(axis=0, keepdims=True)
    return Scope(tuple(graph.types[code].name for code in codes))


@dataclass(frozen=True)
class Input:
    """A feature of the case itself, or of one end of a transaction."""

    feature: Feature
    end: End | None = None
    attribute: str | None = None  # The input's column that it is made from.

    @property
    def name(self) -> str:
        return f"{self.end}_{self.feature.name}" if self.end else self.feature.name


# A column, its plain values, and its out-of-fold values if they differ.
_Source = tuple[Input, Floats, Floats | None]


@dataclass(frozen=True, eq=False)
class Cases:
    """A case is a position in `rows`, which are node numbers or edge rows."""

    graph: Graph
    scope: Scope

    @cached_property
    def rows(self) -> Integers:
        return np.flatnonzero(self.scope.members(self.graph)).astype(np.int32)

    @cached_property
    def labels(self) -> Labels:
        return self.scope.labels(self.graph).take(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def is_of_edges(self, column: Input) -> bool:
        return not self.scope.types and column.end is None

    def subjects(self, column: Input, cases: Integers | slice) -> Integers:
        """The nodes or edges whose values the column takes for these cases."""
        ends = {"source": self.graph.edges.sources, "target": self.graph.edges.targets}
        return ends[column.end][self.rows[cases]] if column.end else self.rows[cases]

    def plain(self, column: Input) -> Floats:
        """For every node or edge, as a reply shows it."""
        graph, feature = self.graph, column.feature
        if not self.is_of_edges(column):
            return catalogue.values(graph, feature)
        checkpoint(f"computing {feature.name}")
        return graph.cached(("of edges", feature.name), lambda: feature.compute(graph), labels=feature.labels != "none")

    def direction(self, column: Input) -> int:
        """The only way in which the column may move a score, or 0 for either.

        Among a hub's neighbours, the fraudsters are those who count one fraudster fewer. Trees would learn that from
        a count that leaves only the case's own label out, were they not held to "nearer to fraud is no better".
        """
        feature = column.feature
        if feature.labels == "none" or (feature.labels == "all" and not self.is_of_edges(column)):
            return 0
        return -1 if feature.low_first or feature.name.startswith(("legit", "unknown")) else 1

    def matrix(self, columns: Sequence[Input], cases: Integers, training: bool = False) -> Matrix:
        """A case's own label never raises its values. For training it does not touch them at all."""
        return self._gathered(map(self._source, columns), cases, training | self.labels.fraud[cases])

    def matrices(self, columns: Sequence[Input], batches: Iterable[Integers]) -> Iterator[Matrix]:
        """Holds the columns throughout, lest the cache drop them and each batch compute them again."""
        sources = list(map(self._source, columns))
        return (self._gathered(sources, cases, self.labels.fraud[cases]) for cases in batches)

    def _gathered(self, sources: Iterable[_Source], cases: Integers, masked: Mask) -> Matrix:
        gathered = [np.empty((0, len(cases)), np.float32)]
        for column, plain, out_of_fold in sources:
            subjects = self.subjects(column, cases)
            values = (
                plain[subjects] if out_of_fold is None else np.where(masked, out_of_fold[subjects], plain[subjects])
            )
            gathered.append(np.clip(values, -_LARGEST, _LARGEST).astype(np.float32))
        return np.vstack(gathered).T

    def _source(self, column: Input) -> _Source:
        sees_own_label = column.feature.labels == "all" and not self.is_of_edges(column)
        return column, self.plain(column), catalogue.leak_free(self.graph, column.feature) if sees_own_label else None
