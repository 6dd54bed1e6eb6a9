"""The one builder: tables of edges, nodes and labels into a Graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclue.errors import GraphclueError, unknown
from graphclue.graph import Graph
from graphclue.io import relations, resources
from graphclue.io.cells import BLANK, Codes, stacked
from graphclue.io.edge_rows import EdgeRows, ignored_roles, read_edges, window
from graphclue.io.labelling import Claims, labelled
from graphclue.io.node_rows import NodeRows, described, read_labels, read_nodes
from graphclue.io.numbers import attribute_frame
from graphclue.io.references import References, check_kinds, settle_types
from graphclue.io.request import Request
from graphclue.io.source import Clock, Log, Reading, Source, Table
from graphclue.io.timeline import cut
from graphclue.labels import FRAUD, UNKNOWN, Labels
from graphclue.ordering import canonical
from graphclue.tables import Edges, Mask, Nodes, NodeType
from graphclue.words import counted
from graphclue.work import checkpoint


@dataclass(frozen=True)
class Loaded:
    """A graph, and the account of how it was read."""

    graph: Graph
    readings: Sequence[Reading] = ()
    notes: Sequence[str] = ()
    unmatched_labels: int = 0


@dataclass
class Builder:
    """Add each source, then `build`. `whole` holds the options that apply to them all: link_by, as_of and since."""

    whole: Request
    log: Log = field(default_factory=Log)
    _schema: Source = field(default_factory=Source)
    _edges: list[EdgeRows] = field(default_factory=list)
    _nodes: list[NodeRows] = field(default_factory=list)
    _claims: list[Claims] = field(default_factory=list)
    _linked: dict[str, str] = field(default_factory=dict)
    _columns: list[str] = field(default_factory=list)

    def add(self, source: Source, request: Request) -> None:
        request = request.model_copy(update=self.whole.model_dump(include={"link_by", "as_of", "since"}))
        tables = [*source.edges, *source.nodes, *source.labels]
        self._check_columns(tables, request)
        self._schema += replace(source, edges=[], nodes=[], labels=[])
        self.log.notes += [*source.notes, *(note for table in tables for note in table.notes)]
        # A file of labels is the whole list: a column elsewhere may hold the very labels that it leaves out.
        listed = bool(source.labels)
        label_in_list = any(table.find(request.label_column or "") for table in source.labels)
        other = request.model_copy(update={"label_column": None}) if label_in_list else request
        for table in source.edges:
            edges, claims = read_edges(table, other, self.log, listed or bool(request.fraud))
            self._edges.append(edges)
            self._claims += claims
        for table in source.nodes:
            nodes, claims = read_nodes(
                table, request, self.log, listed and not (other.label_column and table.find(other.label_column))
            )
            self._nodes.append(nodes)
            self._claims += claims
        lists = [read_labels(table, request, self.log) for table in source.labels]
        if request.fraud:
            ids = References.read(Table("fraud", pa.table({"id": request.fraud})), "id", None, True)
            lists.append(Claims(replace(ids, where="fraud"), np.full(len(ids.rows), FRAUD, np.int8)))
        if request.label_applies_to in ("source", "target") and self._edges:
            end = self._edges[-1].sources if request.label_applies_to == "source" else self._edges[-1].targets
            noun = end.noun or (end.types[0].as_py() if len(pc.unique(end.types)) == 1 else "") or ""
            lists = [replace(each, nodes=replace(each.nodes, noun=noun or each.nodes.noun)) for each in lists]
        self._claims += lists

    def _check_columns(self, tables: Sequence[Table], request: Request) -> None:
        columns = list(dict.fromkeys(column for table in tables for column in table.columns))
        self._columns += columns
        ignored = [text for text in request.ignore_columns or () if not self._names_a_part(text, tables)]
        for argument, texts in (("ignore_columns", ignored), ("label_column", filter(None, [request.label_column]))):
            for text in texts:
                if not any(table.find(text) for table in tables):
                    raise unknown("column", text, columns, f"Correct {argument}.")
        for text in request.link_by or ():
            for column in filter(None, (table.find(text) for table in tables)):
                self._linked[text] = resources.resource_type(column)

    @staticmethod
    def _names_a_part(text: str, tables: Sequence[Table]) -> bool:
        return bool(ignored_roles(Request(ignore_columns=[text]))) and not all(table.headed for table in tables)

    def build(self) -> Loaded:
        for text in self.whole.link_by or ():
            if text not in self._linked:
                raise unknown("column", text, dict.fromkeys(self._columns), "Correct link_by.")
        checkpoint("joining the tables")
        self._settle_types()
        graph, names, ways, places = self._joined()
        graph, said = relations.related(graph, names, ways, self._schema.relations)
        as_of, since = window(self.whole, graph.clock)
        number = np.arange(graph.node_count, dtype=np.int32)  # What each joined node is called now, or BLANK.
        if self.whole.as_of or self.whole.since:
            undated = graph.edge_count
            graph, kept = cut(graph, as_of, since)
            if undated := undated - graph.edge_count:
                self.log.notes.append(
                    f"Left out {counted(undated, 'undated edge')}, not known to exist in that period."
                )
            number = _renumbered(number, kept)
            if not graph.edge_count:
                raise GraphclueError("No edge is dated within as_of and since. Load without them to see the times.")
        graph, kept = resources.without_crowded(graph, set(self._linked.values()), self.log)
        number = _renumbered(number, kept)
        if not graph.node_count:
            raise GraphclueError(
                "There are no edges: no row has both a source and a target. Give a file that has some."
            )

        listings = [(rows, number[places[id(rows.nodes)][rows.nodes.rows]]) for rows in self._nodes]
        named_ends = [
            (column, number[places[id(end)][end.rows]])
            for rows in self._edges
            for column, end in zip(rows.names, (rows.sources, rows.targets), strict=True)
            if column is not None
        ]
        self._edges.clear()  # The largest thing held, and the sorting to come needs the room.
        graph = relations.directed(graph, said, bool(self._schema.relations), self.log)
        graph = _without_unused_types(described(graph, listings, named_ends, self.log))
        graph = labelled(graph, self._claims, as_of, self.log)
        checkpoint("sorting the edges")
        graph = canonical(replace(graph, origin=self._schema.origin))
        return Loaded(graph, self.log.readings, list(dict.fromkeys(self.log.notes)), self.log.unmatched_labels)

    def _settle_types(self) -> None:
        """Type every id, and only then add the edges to shared resources, whose types nothing may mix up."""
        ends, listings = settle_types(
            [(rows.sources, rows.targets) for rows in self._edges], [n.nodes for n in self._nodes]
        )
        self._edges = [replace(rows, sources=s, targets=t) for rows, (s, t) in zip(self._edges, ends, strict=True)]
        self._nodes = [replace(rows, nodes=nodes) for rows, nodes in zip(self._nodes, listings, strict=True)]
        kinds = set(self._linked.values())
        links = []
        for index, rows in enumerate(self._edges):
            for column, (values, of_target) in rows.links.items():
                owners = rows.targets if of_target else rows.sources
                links.append((owners, values, resources.resource_type(column), rows.times, rows.clock))
            for owners, values in ((rows.sources, rows.targets), (rows.targets, rows.sources)):
                if values.noun in kinds and owners.noun not in kinds:
                    self._edges[index] = resources.uses(owners, values, values.noun, rows.times, rows.clock, self.log)
        for listing in self._nodes:
            links += [
                (listing.nodes, values, resources.resource_type(c), None, None) for c, values in listing.links.items()
            ]
        self._edges += [resources.uses(*link, self.log) for link in links]

    def _joined(self) -> tuple[Graph, list[str], Any, dict[int, Codes]]:
        """All the rows as one unsorted graph; its relation names; each edge's way; and each column's nodes."""
        columns = [
            *(end for rows in self._edges for end in (rows.sources, rows.targets)),
            *(n.nodes for n in self._nodes),
        ]
        if not columns:
            raise GraphclueError("Give path, edges or nodes_path: labels alone make no graph.")
        ids = pa.concat_arrays([column.ids for column in columns]).dictionary_encode()
        types = pa.concat_arrays([column.types for column in columns]).dictionary_encode()
        check_kinds(len(types.dictionary), "input", "node types")
        count = max(1, len(types.dictionary))
        found, keys = pd.factorize(ids.indices.to_numpy().astype(np.int64) * count + types.indices.to_numpy())
        nodes = Nodes(
            pd.Index(ids.dictionary.take(keys // count).to_pandas(), dtype="str"), (keys % count).astype(np.int16)
        )
        pieces = np.split(found.astype(np.int32), np.cumsum([len(column.ids) for column in columns]))
        places = {id(column): piece for column, piece in zip(columns, pieces, strict=False)}

        tables = self._edges
        names = list(dict.fromkeys(name for rows in tables for name in rows.relation_names))
        check_kinds(len(names) - 1, "input", "relations")
        lengths = [len(rows) for rows in tables]

        def joined(parts: Sequence[Any], blank: Any, kind: Any) -> Any:
            filled = [
                np.broadcast_to(blank if part is None else part, n) for part, n in zip(parts, lengths, strict=True)
            ]
            return np.concatenate([np.zeros(0, kind), *filled], dtype=kind, casting="unsafe")

        def optional(parts: Sequence[Any], blank: Any, kind: Any) -> Any:
            return None if all(part is None for part in parts) else joined(parts, blank, kind)

        edge_ids = stacked([{} if rows.ids is None else {"id": rows.ids} for rows in tables], lengths).get("id")
        edges = Edges(
            joined([places[id(rows.sources)][rows.sources.rows] for rows in tables], 0, np.int32),
            joined([places[id(rows.targets)][rows.targets.rows] for rows in tables], 0, np.int32),
            joined(
                [np.array([*map(names.index, r.relation_names)], np.int16)[r.relations] for r in tables], 0, np.int16
            ),
            optional([rows.amounts for rows in tables], np.nan, np.float64),
            optional([rows.times for rows in tables], np.nan, np.float64),
            None if edge_ids is None else pd.Index(edge_ids.to_pandas(), dtype="str"),
            attribute_frame(stacked([rows.attributes for rows in tables], lengths)),
        )
        flags = optional([rows.labels for rows in tables], UNKNOWN, np.int8)
        declared = {kind.name: kind for kind in self._schema.types}
        linked = {name: NodeType(name, resource=True) for name in self._linked.values()}
        graph = Graph(
            nodes,
            edges,
            tuple((declared | linked).get(name, NodeType(name)) for name in types.dictionary.to_pylist()),
            (),
            Labels.none(len(keys)),
            None if flags is None else Labels(flags, edges.times),
            self._clock(),
        )
        return graph, names or ["link"], joined([rows.ways for rows in tables], 0, np.int8), places

    def _clock(self) -> Clock:
        clocks = {rows.clock for rows in self._edges if rows.clock}
        if len(clocks) > 1:
            raise GraphclueError("One table has dates and another step numbers. Leave one out with ignore_columns.")
        return clocks.pop() if clocks else next((claim.clock for claim in self._claims if claim.clock), "date")


def _renumbered(number: Codes, kept: Mask) -> Codes:
    return np.append(np.where(kept, np.cumsum(kept) - 1, BLANK), BLANK).astype(np.int32)[number]


def _without_unused_types(graph: Graph) -> Graph:
    used = np.bincount(graph.nodes.types, minlength=len(graph.types)) > 0
    nodes = replace(graph.nodes, types=(np.cumsum(used) - 1).astype(np.int16)[graph.nodes.types])
    return replace(graph, nodes=nodes, types=tuple(kind for kind, has in zip(graph.types, used, strict=True) if has))
