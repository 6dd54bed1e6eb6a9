"""Features of an edge itself, for ranking transactions. Each has a value per edge row, and words to follow "it"."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphclue.features.context.attributes import Sources, columns_of, plain_features
from graphclue.features.context.encoding import fraud_lift
from graphclue.features.definition import Evidence, Feature
from graphclue.graph import Graph
from graphclue.labels import Labels
from graphclue.tables import Floats, Integers, Mask
from graphclue.words import counted, listed, number

_HOUR = 3600
_NAMES_AT_ONCE = 500_000
_GROUPS = {"source": "from the same source", "target": "to the same target", "pair": "between the same two"}


def is_transaction(graph: Graph) -> Mask:
    """Not the link to a shared resource."""
    return np.maximum(graph.edges.sources, graph.edges.targets) < graph.without_resources.node_count


def flags(graph: Graph) -> Labels:
    return graph.edge_labels or Labels.none(graph.edge_count)


def mention(graph: Graph, row: int) -> str:
    edges = graph.edges
    amount = "" if edges.amounts is None or np.isnan(edges.amounts[row]) else f"{number(edges.amounts[row])} "
    when = edges.times is not None and graph.when(edges.times[row])
    ends = f"from {graph.mention(edges.sources[row])} to {graph.mention(edges.targets[row])}"
    return amount + ends + (f" ({when})" if when else "")


def table(graph: Graph, rows: Integers) -> pd.DataFrame:
    """What identifies these edges in the input."""
    edges = graph.edges
    ends = {"source": edges.sources[rows], "target": edges.targets[rows]}
    columns = {
        "id": _ids(graph, rows),
        **{name: pd.Categorical.from_codes(nodes, graph.ids) for name, nodes in ends.items()},
    }
    if edges.amounts is not None:
        columns["amount"] = edges.amounts[rows]
    if edges.times is not None:
        columns["time"] = pd.to_datetime(edges.times[rows], unit="s") if graph.clock == "date" else edges.times[rows]
    return pd.DataFrame(columns, copy=False)


def _ids(graph: Graph, rows: Integers) -> pd.Index:
    """An edge without an id of its own is named for its ends: "a -> b", and then "a -> b #2"."""
    edges, firsts = graph.edges, np.flatnonzero(_starts_pair(graph))
    parts = []
    for some in np.array_split(rows, len(rows) // _NAMES_AT_ONCE + 1):
        repeats = some - firsts[np.searchsorted(firsts, some, "right") - 1]
        names = graph.ids[edges.sources[some]] + " -> " + graph.ids[edges.targets[some]]
        names = names.where(repeats == 0, names + " #" + pd.Index(repeats + 1).astype("str"))
        parts.append(names if edges.ids is None else edges.ids[some].where(edges.ids[some].notna(), names))
    return parts[0].append(parts[1:])


def _starts_pair(graph: Graph) -> Mask:
    return (np.diff(graph.edges.sources, prepend=-1) != 0) | (np.diff(graph.edges.targets, prepend=-1) != 0)


def _groups(graph: Graph, by: str) -> Integers:
    """Each edge's group. Links to resources are put in group 0, apart from the rest."""

    def build() -> Integers:
        sources, targets = graph.edges.sources, graph.edges.targets
        pairs = np.cumsum(_starts_pair(graph), dtype=np.int32)
        return {"source": sources + 1, "target": targets + 1, "pair": pairs}[by] * is_transaction(graph)

    return graph.cached(("edge groups", by), build)


def _others(graph: Graph, by: str, marks: Floats | Mask) -> Floats:
    groups = _groups(graph, by)
    totals = np.bincount(groups, marks).astype(float)[groups]
    totals -= marks
    return totals


def _company(graph: Graph, by: str) -> Floats:
    return _others(graph, by, np.ones(graph.edge_count, bool))


def _flagged(graph: Graph, by: str) -> Floats:
    return _others(graph, by, flags(graph).fraud)


def _flagged_like(graph: Graph, row: int, by: str) -> Evidence | None:
    return _flagged_examples(graph, row, _groups(graph, by) == _groups(graph, by)[row])


def _flagged_examples(graph: Graph, row: int, among: Mask) -> Evidence | None:
    rows = np.setdiff1d(np.flatnonzero(flags(graph).fraud & among), row)[:2]
    nodes = np.union1d(graph.edges.sources[rows], graph.edges.targets[rows])
    return Evidence(f"such as {listed(mention(graph, one) for one in rows)}", nodes, rows) if len(rows) else None


def _chained(name: str, which: str, own_end: str, their_end: str) -> Feature:
    """Flagged transactions that this one may continue, or that may continue it."""

    def compute(graph: Graph) -> Floats:
        own, theirs, fraud = getattr(graph.edges, own_end), getattr(graph.edges, their_end), flags(graph).fraud
        return np.bincount(theirs, fraud, graph.node_count)[own] - (fraud & (own == theirs)).astype(float)

    def evidence(graph: Graph, row: int) -> Evidence | None:
        return _flagged_examples(graph, row, getattr(graph.edges, their_end) == getattr(graph.edges, own_end)[row])

    return _own(name, compute, f"has {{value}} flagged {{transaction}} {which}", evidence=evidence, labels="others")


def _or_missing(graph: Graph, column: Floats | None) -> Floats:
    return np.full(graph.edge_count, np.nan) if column is None else column


def _relative_amount(graph: Graph, by: str) -> Floats:
    sizes = np.abs(_or_missing(graph, graph.edges.amounts))
    total = _others(graph, by, np.nan_to_num(sizes))
    total[total <= 1e-9 * sizes] = np.nan
    sizes /= total
    sizes *= _others(graph, by, ~np.isnan(_or_missing(graph, graph.edges.amounts)))
    return sizes


def _wait(graph: Graph, by: str, later: bool) -> Floats:
    """To the nearest edge of the same group on one side, in hours or steps."""
    times, groups = _or_missing(graph, graph.edges.times), _groups(graph, by)
    order = graph.cached(("edges in time", by), lambda: np.lexsort([times, groups]).astype(np.int32))
    gaps = np.where(np.diff(groups[order]) == 0, np.diff(times[order]), np.nan)
    waits = np.full(graph.edge_count, np.nan)
    waits[order[:-1] if later else order[1:]] = gaps
    return waits / (_HOUR if graph.clock == "date" else 1)


def _wait_wording(side: str, group: str, graph: Graph, row: int, value: float) -> str:
    return f"came {counted(value, 'hour' if graph.clock == 'date' else 'step')} {side} one {group}"


def _hour(graph: Graph) -> Floats:
    return _or_missing(graph, graph.edges.times if graph.clock == "date" else None) // _HOUR % 24


def _own(name: str, compute: Callable[[Graph], Floats], wording: str | Callable[..., str], **more: Any) -> Feature:
    return Feature(name, "", "", compute, wording, **{"view": "resources", "family": "transaction", **more})


def _by_group(by: str, group: str) -> list[Feature]:
    near_fraud = partial(_own, evidence=partial(_flagged_like, by=by), labels="others")
    wait = partial(_own, needs=("times",), undefined=f"there is no such edge {group}")
    return [
        near_fraud(f"flagged_same_{by}", partial(_flagged, by=by), f"has {{value}} flagged {{transaction}} {group}"),
        near_fraud(
            f"flagged_share_same_{by}",
            lambda graph: _flagged(graph, by) / np.maximum(_company(graph, by), 1),
            f"has {{percent}} of the other transactions {group} flagged",
        ),
        _own(f"others_same_{by}", partial(_company, by=by), f"has {{value}} other {{transaction}} {group}"),
        _own(
            f"relative_amount_{by}",
            partial(_relative_amount, by=by),
            f"is {{value}} times the mean amount of the others {group}",
            needs=("amounts",),
            undefined=f"there is no other amount {group}",
        ),
        wait(f"wait_before_{by}", partial(_wait, by=by, later=False), partial(_wait_wording, "after the last", group)),
        wait(f"wait_after_{by}", partial(_wait, by=by, later=True), partial(_wait_wording, "before the next", group)),
    ]


FEATURES = [
    _own("amount", lambda graph: _or_missing(graph, graph.edges.amounts), "is for {value}", needs=("amounts",)),
    _own("hour", _hour, "was made in hour {value} of the day (UTC)", needs=("times",)),
    *(feature for by, group in _GROUPS.items() for feature in _by_group(by, group)),
    _chained("flagged_into_source", "into its source", "sources", "targets"),
    _chained("flagged_out_of_target", "out of its target", "targets", "sources"),
]


def transaction_attributes(graph: Graph) -> Sources:
    def lift(column: pd.Series, graph: Graph) -> Floats:
        return fraud_lift(column, flags(graph))

    columns = columns_of(graph.edges.attributes)
    if len(graph.relations) > 1:
        names = np.array([relation.name for relation in graph.relations])
        kinds, codes = np.unique(names, return_inverse=True)
        columns.append(pd.Series(pd.Categorical.from_codes(codes[graph.edges.relations], kinds), name="relation"))
    return {str(column.name): [*plain_features("transaction", column, partial(lift, column))] for column in columns}
