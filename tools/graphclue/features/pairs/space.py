"""Which pairs of a graph could be linked."""

from graphclue.graph import Graph
from graphclue.tables import Relation


def linking_relations(graph: Graph) -> list[Relation]:
    """The relations between counterparties: all but the links to shared resources."""
    resources = {kind.name for kind in graph.types if kind.resource}
    return [relation for relation in graph.relations if not resources & {relation.source_type, relation.target_type}]
