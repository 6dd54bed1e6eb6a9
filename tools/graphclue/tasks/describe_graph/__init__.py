import json
from typing import TypeVar

from pydantic import Field

from graphclue.explain.whole import Value, basics
from graphclue.replies.report import Part
from graphclue.tasks._arguments import GraphName, Offset
from graphclue.tasks.describe_graph.schema import Schema, schema_report
from graphclue.words import counted, listed
from graphclue.workspace import Workspace

QUICK = (basics.density, basics.degrees, basics.assortativity, basics.connectivity, basics.fraud_mixing)


class Description(Schema):
    findings: list[str] = Field(default_factory=list)
    features: dict[str, Value] | None = None
    graphs: list[str] | None = None


def describe_graph(workspace: Workspace, graph: GraphName | None = None) -> Description:
    """A graph's types, relations, labels and overall shape. Omit graph to list graphs, samples and readable files."""
    if graph is None:
        return Description(summary=f"{counted(len(workspace.names()), 'graph')} loaded.", graphs=workspace.names())
    network = workspace.graph(graph)
    core = network.without_resources
    topics = [describe(core) for describe in QUICK] if core.adjacency().nnz else []
    return Description(
        **dict(schema_report(network)),
        features={name: value for topic in topics for name, value in topic.values.items()},
        findings=[sentence for topic in topics for sentence in topic.sentences],
    )
