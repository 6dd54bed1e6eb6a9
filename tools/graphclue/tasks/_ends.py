"""The node that a name means at one end of a link, where the call may not say of which type."""

from collections.abc import Collection

import numpy as np

from graphclue.graph import Graph
from graphclue.lookup import UnresolvedNode, describe_node, matches, resolve_node
from graphclue.metapaths.schema import steps_from
from graphclue.words import listed, quoted

_MOST_CHOICES = 8


def resolve_end(graph: Graph, text: str, types: Collection[str] | None = None) -> int:
    """Like `resolve_node`, but asks if the name also fits a type that takes part in more relations.

    "Epilepsy" is a side effect's name, yet whoever types it may well mean the disease, "epilepsy syndrome".
    """
    node = resolve_node(graph, text, types)
    if len(graph.types) == 1 or (types and len(types) <= 2) or text == graph.ids[node]:
        return node
    own_type, relations = graph.nodes.types[node], np.array([len(steps_from(graph, kind.name)) for kind in graph.types])
    # Between types that are as central as each other, only the name exactly as written settles it.
    exact = text in (graph.nodes.ids[node], graph.name_of(node))
    rival_types = (relations >= relations[own_type] + exact) & (np.arange(len(relations)) != own_type)
    fits = np.concatenate([match.nodes for match in matches(graph, text, types) if match.settles])
    choices = [node, *dict.fromkeys(fits[rival_types[graph.nodes.types[fits]]].tolist())]
    if len(choices) == 1:
        return node
    shown = choices[:_MOST_CHOICES]
    described = listed((describe_node(graph, choice) for choice in shown), _MOST_CHOICES, len(choices), last="or")
    raise UnresolvedNode(
        f"{quoted(text)} fits nodes of several types. Give the id of the one you mean: {described}.", shown
    )
