"""What explain_link answers."""

from dataclasses import dataclass, field
from typing import Self

from graphclue.replies.report import Code, Listing, NodeRef, Page, Part
from graphclue.tasks._detail import with_less_detail


class PairScore(Part):
    feature: str
    value: float | None
    percentile_among_links: float | None = None
    finding: str


class SharedNeighbour(NodeRef):
    degree: int


class ConnectingMetapath(Part):
    metapath: Code
    path_count: int
    dwpc: float
    p_value: float | None
    adjusted_p_value: float | None
    paths: list[str] | None = None
    through: str | None = None  # The nodes in between that carry most of the weight.


@dataclass(frozen=True)
class Connections:
    """The reply's rows: metapaths on a typed graph, and shared neighbours on any other."""

    summary: str
    rows: list[ConnectingMetapath] | list[SharedNeighbour]
    page: Page
    notes: list[str] = field(default_factory=list)


class LinkExplanation(Listing):
    source: NodeRef
    target: NodeRef
    known: str | None = None  # The relations that already join the pair.
    rows: list[ConnectingMetapath] | list[SharedNeighbour]
    scores: list[PairScore]
    operators: dict[str, float | None] | None = None
    shortest_paths: list[str] | None = None

    def shortened(self) -> Self | None:
        """Evidence goes before rows do, from the bottom up."""
        if briefer := with_less_detail(self, ["paths", "through"]):
            return briefer
        if self.shortest_paths:
            return self.model_copy(update={"shortest_paths": self.shortest_paths[:-1]})
        return super().shortened()
