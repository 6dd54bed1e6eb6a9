"""CSV files for `neo4j-admin database import`: one per node type, and one of relationships."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from graphclue.graph import Graph
from graphclue.io.database_names import ELEMENT_ID, names_in, storable
from graphclue.io.flat_tables import edge_table, node_table
from graphclue.io.saving import inert

_TYPES = {"f": ":double", "i": ":long", "b": ":boolean", "M": ":datetime"}


def import_tables(graph: Graph) -> dict[str, pa.Table]:
    """Each file's name and content, the relationships last."""
    names = names_in(graph, "neo4j")
    tables = {}
    stems = storable(re.sub(r"\W", "_", label[:50], flags=re.ASCII) for label in names.labels.values())
    for stem, (node_type, label) in zip(stems, names.labels.items(), strict=True):
        rows, key = graph.span(node_type), names.key(node_type).name
        keys = {"id" if key == ELEMENT_ID else key: names.key_values(node_type, rows)}
        tables[f"nodes_{stem}"] = node_table(graph, rows, {":ID": graph.ids[rows], ":LABEL": label} | keys)
    types = pd.Index(names.relationships.values(), dtype="str")[graph.edges.relations]
    tables["relationships"] = edge_table(graph, slice(None), (":START_ID", ":END_ID"), **{":TYPE": types})
    return dict(_file(stem, table) for stem, table in tables.items())


def write_import_table(table: pa.Table, path: Path) -> None:
    with pa.output_stream(path) as file:  # Compresses if the name ends in .gz.
        pyarrow.csv.write_csv(table, file)


def import_command(files: list[str]) -> str:
    """To be run in the folder of files."""
    nodes = " ".join(f"--nodes={name}" for name in files[:-1])
    return f"neo4j-admin database import full neo4j --multiline-fields=true {nodes} --relationships={files[-1]}"


def _file(stem: str, table: pd.DataFrame) -> tuple[str, pa.Table]:
    headers = [name + _TYPES.get(table[name].dtype.kind, "") for name in table.columns]
    times = table.select_dtypes("datetime")
    table = table.assign(**{name: times[name].astype("str").str.replace(" ", "T") for name in times.columns})
    arrow = pa.Table.from_pandas(table, preserve_index=False).rename_columns(headers)
    # The values must reach Neo4j unchanged, so a file in which a spreadsheet would find formulas is
    # compressed instead of escaped: the importer opens it and a spreadsheet does not.
    harmless = all(inert(column).equals(column) for column in (pa.array(headers), *arrow.columns))
    return f"{stem}.csv" if harmless else f"{stem}.csv.gz", arrow
