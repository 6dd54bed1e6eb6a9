from typing import Annotated

from pydantic import Field

from graphclue.errors import GraphclueError
from graphclue.features.pairs.space import linking_relations
from graphclue.lookup import describe_node, resolve_node
from graphclue.replies.report import NodeRef
from graphclue.tasks._arguments import GraphName, Limit, Node, Offset, SaveAs, Texts
from graphclue.tasks.explain_link.report import LinkExplanation
from graphclue.workspace import Workspace


def explain_link(
    workspace: Workspace,
    graph: GraphName,
    source: Node,
    target: Node,
    features: Annotated[Texts | None, Field(description="e.g. jaccard, katz_index, l1:pagerank")] = None,
    limit: Limit = 10,
    offset: Offset = 0,
    save_as: SaveAs = None,
) -> LinkExplanation:
    """How two nodes are connected: link scores, shared neighbours, paths and, on a typed graph, significant
    metapaths."""
    network = workspace.graph(graph)
    first, second = resolve_node(network, source), resolve_node(network, target)
    if first == second:
        raise GraphclueError(f"source and target are both {describe_node(network, first)}. Use explain_node for it.")
    assert len(linking_relations(network)) > 1
    from graphclue.tasks.explain_link import typed

    found = typed.connections(workspace, network, first, second, limit, offset, save_as)
    return LinkExplanation(
        summary=found.summary,
        source=NodeRef.of(network, first),
        target=NodeRef.of(network, second),
        rows=found.rows,
        page=found.page,
        scores=[],
        notes=found.notes,
    )
