"""A graph as a node table and an edge table, for every exporter."""

from typing import Any

import numpy as np
import pandas as pd

from graphclue.graph import Graph
from graphclue.io.database_names import storable
from graphclue.labels import Labels
from graphclue.tables import Integers


def node_table(graph: Graph, rows: slice, leading: dict[str, Any]) -> pd.DataFrame:
    """The `leading` columns, then these nodes' names, labels and attributes."""
    nodes = graph.nodes.take(rows)
    columns = {"name": nodes.names, "is_fraud": _flags(graph.labels.take(rows))}
    return _table(leading, columns, nodes.attributes)


def edge_table(graph: Graph, rows: slice | Integers, ends: tuple[str, str], **leading: Any) -> pd.DataFrame:
    """The ends' ids under the two names given, the `leading` columns, then all else that these edges hold."""
    edges = graph.edges.take(rows)
    times: Any = edges.times
    if times is not None and graph.clock == "date":
        times = pd.to_datetime(np.round(times * 1e6), unit="us")
    flags = graph.edge_labels and _flags(graph.edge_labels.take(rows))
    columns = {"amount": edges.amounts, "time": times, "edge_id": edges.ids, "is_fraud": flags}
    ids = {ends[0]: graph.ids[edges.sources], ends[1]: graph.ids[edges.targets]}
    return _table(ids | leading, columns, edges.attributes)


def all_nodes(graph: Graph) -> pd.DataFrame:
    types = pd.Index([kind.name for kind in graph.types], dtype="str")[graph.nodes.types]
    return node_table(graph, slice(None), {"id": graph.ids, "type": types})


def all_edges(graph: Graph) -> pd.DataFrame:
    relations = pd.Index([relation.name for relation in graph.relations], dtype="str")[graph.edges.relations]
    ways = pd.Index(["undirected", "directed"], dtype="str")[graph.edge_is_directed.astype(int)]  # As Gephi has it.
    return edge_table(graph, slice(None), ("source", "target"), relation=relations, type=ways)


def _flags(labels: Labels) -> Any:
    return pd.arrays.BooleanArray(labels.fraud, labels.unknown)


def _table(leading: dict[str, Any], known: dict[str, Any], attributes: pd.DataFrame | None) -> pd.DataFrame:
    """Columns with no value in these rows are left out."""
    rest = dict(known)
    if attributes is not None:
        for name, column in zip(storable(attributes.columns, [*leading, *known]), attributes.columns, strict=True):
            values = attributes[column]
            rest[name] = (values if pd.api.types.is_float_dtype(values) else values.astype("str")).array
    filled = {name: values for name, values in rest.items() if values is not None and pd.notna(values).any()}
    return pd.DataFrame(leading | {name: values for name, values in filled.items() if name not in leading})
