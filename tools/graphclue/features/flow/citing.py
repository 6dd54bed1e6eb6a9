"""Transfers as a sentence cites them."""

import numpy as np

from graphclue.features.definition import Evidence
from graphclue.features.flow.ledger import amounts, times
from graphclue.graph import Graph
from graphclue.tables import Integers
from graphclue.words import listed, number

VERBS = {"in": "received", "out": "sent"}


def transfer(graph: Graph, row: int, seen_from: int | None = None) -> str:
    """ "120 from a to b at 2024-03-01", without the end that it is seen from."""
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
