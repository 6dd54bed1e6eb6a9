"""GraphML, a block of rows at a time: networkx's writer needs gigabytes for a few million edges."""

from io import TextIOWrapper
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import quoteattr

import pandas as pd
import pyarrow as pa

from graphclue.graph import Graph
from graphclue.io.flat_tables import all_edges, all_nodes
from graphclue.work import checkpoint, spans

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_TYPES = {"f": "double", "b": "boolean"}


def write_graphml(graph: Graph, path: Path) -> None:
    parts = [("node", all_nodes(graph), ["id"]), ("edge", all_edges(graph), ["source", "target"])]
    with TextIOWrapper(pa.output_stream(path), "utf-8") as file:  # Compresses if the name ends in .gz.
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for tag, table, own in parts:
            for index, name in enumerate(table.columns[len(own) :]):
                kind = _TYPES.get(table[name].dtype.kind, "string")
                file.write(f'<key id="{tag}{index}" for="{tag}" attr.name={quoteattr(name)} attr.type="{kind}"/>\n')
        file.write(f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n')
        for tag, table, own in parts:
            for rows in spans(len(table), 100_000):
                checkpoint(f"writing {tag}s", rows.start, len(table))
                _write_elements(file, tag, table.iloc[rows], own)
        file.write("</graph>\n</graphml>\n")


def _write_elements(file: TextIO, tag: str, table: pd.DataFrame, own: list[str]) -> None:
    lines = pd.Series(f"<{tag}", index=table.index, dtype="str")
    for name in own:
        lines += f' {name}="' + _escaped(table[name]) + '"'
    lines += ">"
    for index, name in enumerate(table.columns[len(own) :]):
        lines += (f'<data key="{tag}{index}">' + _escaped(table[name]) + "</data>").fillna("")
    file.writelines((lines + f"</{tag}>\n").tolist())


def _escaped(column: pd.Series) -> pd.Series:
    texts = column.astype("str")
    if column.dtype.kind in "bfM":
        return texts.str.lower()  # GraphML's booleans are true and false.
    for character, entity in _ENTITIES.items():
        texts = texts.str.replace(character, entity)
    return texts.str.replace(_NOT_XML, "\N{REPLACEMENT CHARACTER}", regex=True)
