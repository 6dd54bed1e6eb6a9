"""From each edge's relation name, end types and stated direction to the graph's relations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclue.graph import Graph
from graphclue.io.edge_rows import Way
from graphclue.io.headers import known, words_of
from graphclue.io.references import check_kinds
from graphclue.io.source import Log
from graphclue.tables import Edges, Integers, Relation
from graphclue.words import counted, listed


def related(
    graph: Graph, names: Sequence[str], ways: NDArray[np.int8], declared: Sequence[Relation]
) -> tuple[Graph, list[Way]]:
    """Split the edges, whose `relations` are positions in `names`, by the types at their ends and their `ways`."""
    edges, shape = graph.edges, (len(names), len(graph.types), len(graph.types), len(Way))
    keys = edges.relations.astype(np.int64)
    for part, size in zip(
        (graph.nodes.types[edges.sources], graph.nodes.types[edges.targets], ways), shape[1:], strict=True
    ):
        keys *= size
        keys += part
    codes, groups = pd.factorize(keys)
    check_kinds(len(groups) // 30, "relation column, with the node types,", "times 30 relations")
    schema = {(kind.name, kind.source_type, kind.target_type): kind for kind in declared}
    relations, said = [], []
    for name, source, target, way in zip(*np.unravel_index(groups, shape), strict=True):
        relation = Relation(names[name], graph.types[source].name, graph.types[target].name, bool(way == Way.DIRECTED))
        if stated := schema.get((relation.name, relation.source_type, relation.target_type)):
            relation = stated if way < Way.DIRECTED else replace(stated, directed=relation.directed)
            way = Way.DIRECTED if relation.directed else Way.UNDIRECTED
        relations.append(relation)
        said.append(Way(way))
    return replace(graph, edges=replace(edges, relations=codes.astype(np.int16)), relations=tuple(relations)), said


def directed(graph: Graph, ways: Sequence[Way], fixed: bool, log: Log) -> Graph:
    """Settle each relation's direction. Unless the format has `fixed` the relations, fold those listed both ways."""
    present = np.flatnonzero(np.bincount(graph.edges.relations, minlength=len(ways)))
    plain = {(kind.name, kind.source_type, kind.target_type) for kind in (graph.relations[code] for code in present)}
    resources = {kind.name for kind in graph.types if kind.resource}
    typed = len({key for key in plain if key[2] not in resources}) > 1 or any(
        key[0] != "link" or key[1] != key[2] for key in plain if key[2] not in resources
    )
    relations = list(graph.relations)
    if not typed or fixed:
        for code in present:
            relations[code] = replace(relations[code], directed=ways[code] in (Way.SUGGESTED, Way.DIRECTED))
        return _merged(graph, relations)

    edges = replace(graph.edges, sources=graph.edges.sources.copy(), targets=graph.edges.targets.copy())
    order = np.argsort(edges.relations, kind="stable")
    rows_of = np.split(order, np.cumsum(np.bincount(edges.relations, minlength=len(ways)))[:-1])
    families: dict[tuple[str, frozenset[str], Way], list[int]] = {}
    for code in sorted(present, key=lambda code: (-len(rows_of[code]), relations[code].source_type)):
        kind = relations[code]
        families.setdefault((kind.name, frozenset((kind.source_type, kind.target_type)), ways[code]), []).append(code)
    rows_by_family = {key: np.concatenate([rows_of[code] for code in codes]) for key, codes in families.items()}
    mirrored = {key: _mirrored_share(edges, rows) for key, rows in rows_by_family.items() if key[2] != Way.DIRECTED}
    keep, folded = np.ones(graph.edge_count, bool), set()
    for (name, types, way), codes in families.items():
        share, rows = mirrored.get((name, types, way), 0), rows_by_family[name, types, way]
        # Where the file lists symmetric relations both ways, one that it does not is directed.
        one_way = len(types) == 1 and (share > 0 or 1 in mirrored.values() or _is_one_way(name))
        is_directed = share < 1 and (way in (Way.SUGGESTED, Way.DIRECTED) or (way == Way.UNSAID and one_way))
        for code in codes:
            relations[code] = replace(relations[code if is_directed else codes[0]], directed=is_directed)
        if share == 1:
            keep[rows_of[codes[-1]] if len(codes) > 1 else rows[_later_first(graph, rows)]] = False
            folded.add(name)
        elif not is_directed and len(codes) > 1:
            turned = rows_of[codes[1]]
            edges.sources[turned], edges.targets[turned] = graph.edges.targets[turned], graph.edges.sources[turned]
    graph = replace(graph, edges=edges)
    if folded:
        log.notes.append(
            f"Listed both ways throughout, so undirected and counted once: {listed(sorted(folded))} "
            f"({counted(int((~keep).sum()), 'mirror row')})."
        )
        graph = graph.with_edges(keep)
    return _merged(graph, relations)


def _is_one_way(name: str) -> bool:
    return bool(known("one_way") & set(words_of(name)))


def _mirrored_share(edges: Edges, rows: Integers) -> float:
    """The share of pairs that are also listed the other way; 0 if amounts or times tell the two apart."""
    if any(column is not None and not np.isnan(column[rows]).all() for column in (edges.amounts, edges.times)):
        return 0
    sources, targets = edges.sources[rows].astype(np.int64), edges.targets[rows].astype(np.int64)
    apart = sources != targets
    forward, backward = (sources << 32 | targets)[apart], (targets << 32 | sources)[apart]
    return float(pd.Index(backward).isin(forward).mean()) if apart.any() else 0


def _later_first(graph: Graph, rows: Integers) -> NDArray[np.bool_]:
    """Which of these edges run from the later id to the earlier; by text, since node numbers follow row order."""
    ids = graph.nodes.ids
    return np.asarray(ids[graph.edges.sources[rows]] > ids[graph.edges.targets[rows]])


def _merged(graph: Graph, relations: Sequence[Relation]) -> Graph:
    """One entry for each distinct relation that has edges."""
    used = np.bincount(graph.edges.relations, minlength=len(relations)) > 0
    arrows = {relation for relation, has_edges in zip(relations, used, strict=True) if has_edges and relation.directed}
    relations = [
        replace(kind, name=f"undirected {kind.name}")
        if not kind.directed and replace(kind, directed=True) in arrows
        else kind
        for kind in relations
    ]
    position: dict[Relation, int] = {}
    codes = [position.setdefault(kind, len(position)) if has else 0 for kind, has in zip(relations, used, strict=True)]
    edges = replace(graph.edges, relations=np.array(codes, np.int16)[graph.edges.relations])
    lone = Relation(source_type=graph.types[0].name, target_type=graph.types[0].name)
    return replace(graph, edges=edges, relations=tuple(position) or (lone,))
