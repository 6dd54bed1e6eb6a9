"""Files into a Source: each file's format, and whether each table holds edges, nodes or labels."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pyarrow as pa

from graphclue.errors import GraphclueError
from graphclue.io import layouts
from graphclue.io.delimited import read_delimited
from graphclue.io.formats import binary_tables, hetnets, json_graphs, text_graphs, xml_graphs
from graphclue.io.headers import entity_in, known, words_of
from graphclue.io.opening import check_size, contents, parsing, stem_of, suffix_of, utf8
from graphclue.io.request import Request
from graphclue.io.roles import edge_roles
from graphclue.io.source import Source, Table
from graphclue.words import listed
from graphclue.work import checkpoint

Holds = Literal["edges", "nodes", "labels"]

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".psv", ".txt", ".sif", ".edges", ".edgelist", ".el", ".parquet", ".pq", *_WORKBOOKS)
# Each format's name, suffixes, the start that gives it away under another suffix, and its reader.
_TEXT_FORMATS: list[tuple[str, tuple[str, ...], bytes, Callable[[str, bytes], Source | Table]]] = [
    ("Matrix Market", (".mtx",), rb"%%MatrixMarket", text_graphs.read_matrix_market),
    ("JSON", (".json", ".jsonl", ".ndjson", ".cyjs"), rb'\s*(\{\s*"|\[\s*[{\["])', json_graphs.read_json),
    ("GML", (".gml",), rb"(?s)\s*(Creator .{0,200})?graph\s*\[", text_graphs.read_gml),
    ("Pajek", (".net", ".paj"), rb"(?is)(.{0,500}\n)?\*vertices\s+\d", text_graphs.read_pajek),
    ("an adjacency list", (".adjlist", ".adj"), rb"#.*\n# GMT ", text_graphs.read_adjacency_lists),
    ("an edge list", (), rb"\S+ \S+ \{['}]", text_graphs.read_dict_edges),
]
_XML = (".graphml", ".gexf", ".xml")
SUFFIXES = frozenset([*_TABLES, *_XML, ".zip", *(suffix for _, suffixes, _, _ in _TEXT_FORMATS for suffix in suffixes)])


def is_readable(name: str) -> bool:
    """Whether a file in a folder is worth opening. Excel's lock files start with a tilde."""
    about = stem_of(name).lower() in ("readme", "license", "licence")
    return suffix_of(name) in SUFFIXES and not name.startswith((".", "~$")) and not about


def read_files(paths: Sequence[Path], request: Request, holds: Holds, searched: bool = False) -> Source:
    """If the files were `searched` for in a folder, those that are no part of a graph are left out."""
    source, tables = Source(), []
    searched |= paths[0].suffix.lower() == ".zip"
    unrelated = [path for path in paths if searched and _by_name(path.name) == "other"]
    skipped = [path.name for path in unrelated] if len(unrelated) < len(paths) else []
    for path in paths:
        for name, data in () if path.name in skipped else contents(path):
            if name == path.name or is_readable(name):
                checkpoint(f"reading {name}")
                of_edges = holds == "edges" and (_by_name(name) in (None, "edges") or not (searched or paths[1:]))
                found, notes = _parsed(name, data, request, of_edges)
                source.notes += notes
                for part in found:
                    if laid_out := part if isinstance(part, Source) else layouts.recognised(part, request):
                        source += laid_out
                    elif isinstance(part, Table):
                        tables.append(part)
    if holds != "edges":
        lists = _lists(tables, holds, paths[0].name, source)
        return Source(nodes=lists, notes=source.notes) if holds == "nodes" else Source(labels=lists, notes=source.notes)
    if source.relations:
        tables = [hetnets.with_verbs(table, source) if "metaedge" in table.columns else table for table in tables]
    source += _sorted(tables, request, searched, bool(source.edges), skipped)
    if not source.edges and not source.nodes:
        raise GraphclueError(
            f"No table of edges was found in {listed(path.name for path in paths)}. Give its own path."
        )
    return source


def _lists(tables: Sequence[Table], holds: Holds, name: str, laid_out: Source) -> list[Table]:
    """Of a workbook's sheets, those named for the purpose, or else the first that is not."""
    sheets = [table for table in tables if _is_sheet(table)]
    unnamed = [sheet for sheet in sheets if _by_name(sheet.name) in (None, "nodes")]
    chosen = [sheet for sheet in sheets if _by_name(sheet.name) == holds] or unnamed[:1] or tables
    if not (chosen := [*chosen, *laid_out.nodes]):
        raise GraphclueError(f"{name} has no table of {holds}. Give it as path if it holds edges.")
    return _joined(chosen)


def _is_sheet(table: Table) -> bool:
    return table.name.startswith(binary_tables.SHEET)


def _parsed(name: str, data: bytes, request: Request, of_edges: bool) -> tuple[Sequence[Source | Table], list[str]]:
    suffix = suffix_of(name)
    header = request.header if of_edges else None
    named = [text for text in (request.source_column, request.target_column) if text and of_edges]
    if not data or data.isspace():
        raise GraphclueError(f"{name} is empty. Give a file that has rows in it.")
    if data.startswith(b"PAR1") and (b"\0" in data or suffix == ".parquet"):
        with parsing(name, "Parquet"):
            return [binary_tables.read_parquet(name, data)], []
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with parsing(name, "a workbook"):
            return binary_tables.read_workbook(name, data, header, named), []
    if suffix in _XML or re.match(rb"(\xef\xbb\xbf)?\s*<(\?xml|graphml|gexf|!--|!DOCTYPE|html)", data[:1000]):
        check_size(name, len(data), "max_document_mb")
        with parsing(name, "XML"):
            return [xml_graphs.read_xml(name, data.lstrip())], []
    data, notes = utf8(name, data, request.encoding)
    if data.startswith(b"```"):  # Pasted from a chat.
        data = data.partition(b"\n")[2].rstrip().removesuffix(b"```")
    head = data[:20_000]
    if re.match(rb"\s*(strict )?(di)?graph\b[^,;\[\n]*\{", head):
        raise GraphclueError(f"{name} is in the DOT language, which is not read. Convert it to GraphML or CSV.")
    by_start = (each for each in _TEXT_FORMATS if re.match(each[2], head))
    by_suffix = (each for each in _TEXT_FORMATS if suffix in each[1])
    if found := next(by_suffix, None) or next(by_start, None):
        check_size(name, len(data), "max_document_mb")
        with parsing(name, found[0]):
            return [found[3](name, data)], notes
    with parsing(name, "delimited text"):
        if of_edges and not named and header is None and text_graphs.looks_like_adjacency_lists(head):
            return [text_graphs.read_adjacency_lists(name, data)], [*notes, f"{name} was read as adjacency lists."]
        return [read_delimited(name, data, header, named, of_edges)], notes


def _by_name(name: str) -> str | None:
    words = [word.removesuffix("s") for word in words_of(stem_of(name).removeprefix(binary_tables.SHEET))]
    for holds in ("other", "edges", "labels", "nodes"):
        if known(f"files.{holds}") & {*words, "".join(words)}:
            return holds
    return "nodes" if len(words) == 1 and words[0] in known("entity") else None


def _sorted(tables: Sequence[Table], request: Request, searched: bool, has_edges: bool, skipped: list[str]) -> Source:
    kinds = [_by_name(table.name) for table in tables]
    if not has_edges and "edges" not in kinds and len({tuple(table.columns) for table in tables}) == 1:
        kinds = ["edges"] * len(tables)  # One table, or parts of one, whatever they are called.
    edge_columns = [table.columns for table, kind in zip(tables, kinds, strict=True) if kind == "edges"]
    groups: dict[str, list[Table]] = {"edges": [], "nodes": [], "labels": [], "other": []}
    for table, kind in zip(tables, kinds, strict=True):
        optional = searched or _is_sheet(table)
        if kind is None or (kind == "other" and not optional):
            like_edges = table.headed or not (has_edges or edge_columns) or table.columns in edge_columns
            kind = "edges" if not optional or (like_edges and _has_ends(table, request)) else "other"
        groups[kind].append(table)
    others = groups.pop("other")
    if not has_edges and not groups["edges"] and others:
        groups["edges"].append(max(others, key=len))
    skipped = skipped + [table.name for table in others if not any(table is each for each in groups["edges"])]
    note = f"Not read, as they do not look like edges, nodes or labels: {listed(skipped, 8)}. Use add_to if they are."
    edges, nodes, labels = map(_joined, groups.values())
    return Source(edges, nodes, labels, notes=[note] if skipped else [])


def _has_ends(table: Table, request: Request) -> bool:
    if not table.headed:
        return len(table.columns) > 1
    sides = known("directed_sides", "plain_sides")
    with suppress(GraphclueError):
        roles = edge_roles(table, request)
        telling = sides | known("entity", "resource", "others") | {"id", "node"}
        return bool(request.source_column) or all(telling & set(words_of(roles[end])) for end in ("source", "target"))
    return sum(bool(sides & set(words_of(column))) for column in table.columns) > 1  # The question is asked later.


def _joined(tables: Sequence[Table]) -> list[Table]:
    """Files with the same columns are one table, so that one month's dates can settle another's."""
    groups: dict[object, list[Table]] = {}
    for table in tables:
        likeness = str(table.cells.schema.remove_metadata()), table.delimiter, table.directed, entity_in(table.name)
        groups.setdefault(likeness, []).append(table)
    return [
        replace(
            group[0],
            name=listed((table.name for table in group), 2),
            cells=pa.concat_tables(table.cells for table in group),
            notes=tuple(note for table in group for note in table.notes),
        )
        for group in groups.values()
    ]
