"""CSV, TSV and whitespace-separated text, as people and programs really save them."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphclue.errors import GraphclueError
from graphclue.io.cells import as_text, flags
from graphclue.io.headers import Row, commonest, is_figure, known, locate, words_of
from graphclue.io.opening import MEGABYTE
from graphclue.io.source import Table, check_shape, column_names, spelled
from graphclue.settings import settings
from graphclue.words import counted, listed, quoted

SNIFFED_LINES = 120
_DELIMITERS = "\t;|,"
_LINE = re.compile(rb"[^\r\n]+[\r\n]*")
_SPACE = " "
_NONE = "\x1f"  # For a table of one column.


def read_delimited(
    name: str, data: bytes, header: bool | None = None, named: Sequence[str] = (), edges: bool = True
) -> Table:
    """`data` is UTF-8. A table that is not of `edges` may have one column, with spaces in its cells."""
    delimiter = _delimiter(name, data, edges)
    if delimiter == _SPACE:
        data = _single_spaced(data)
    data, comments = _uncommented(data, delimiter)
    rows, starts = _first_rows(data, delimiter)
    if any(cell.startswith(' "') for row in rows for cell in row):
        data = data.replace(f'{delimiter} "'.encode(), f'{delimiter}"'.encode())
        rows, starts = _first_rows(data, delimiter)
    if not any(cell.strip() for row in rows for cell in row):
        raise GraphclueError(f"{name} is empty. Give a file that has rows in it.")

    start, headed = locate(rows, header, named)
    body = rows[start + headed :]
    usual = commonest(map(len, body))
    headers = _widened(rows[start], body, usual) if headed else _header_in(comments, delimiter, usual)
    width = len(headers) if headers else max(usual, len(body[0]))
    cells, notes = _parsed(name, pa.py_buffer(data)[starts[start + headed] :], delimiter, width, b'"' in data)
    if len(cells) and "\n" in (last := cells.column(width - 1)[-1].as_py() or "") and data.count(b'"') % 2:
        raise _unclosed_quote(name, last)
    if comments:
        notes.append(f"{name}: skipped {counted(len(comments), 'comment line')} ({listed(map(quoted, comments), 1)}).")
    table = _tidied(name, cells, headers, rows[:start]).noting(*notes)
    return replace(table, delimiter=delimiter, directed=_direction_in(comments))


def read_grid(name: str, grid: Sequence[Sequence[Any]], header: bool | None = None, named: Sequence[str] = ()) -> Table:
    """The same for rows that are already split into cells, as in a spreadsheet."""
    rows = [texts for row in grid if any(texts := [spelled(cell) for cell in row])]
    if not rows:
        raise GraphclueError(f"{name} is empty. Give it at least one row.")
    top = [[cell or "" for cell in row] for row in rows[:SNIFFED_LINES]]
    start, headed = locate(top, header, named)
    width = max(map(len, rows[start:]))
    headers = [*top[start], *[""] * (width - len(top[start]))] if headed else None
    return _tidied(name, _padded(name, rows[start + headed :], width), headers, top[:start])


def _delimiter(name: str, data: bytes, edges: bool) -> str:
    lines = [
        match[0].decode(errors="replace").strip("\r\n") for match in islice(_LINE.finditer(data, 0, MEGABYTE), 500)
    ]
    lines = [line for line in lines if line.strip() and line[0] not in "#%"][:SNIFFED_LINES] or lines
    bare = [re.sub('"[^"]*"', "_", line) for line in lines]
    shares = {mark: sum(mark in line for line in bare) / max(1, len(bare)) for mark in _DELIMITERS + _SPACE}
    common = [mark for mark in _DELIMITERS if shares[mark] >= 0.5 * max(shares.values()) and shares[mark] > 0.3]
    if len(common) > 1:
        from clevercsv.consistency import ConsistencyDetector
        from clevercsv.dialect import SimpleDialect

        dialects = {mark: SimpleDialect(mark, '"', "") for mark in common}
        text = "\n".join(line[:2000] for line in lines[:40])
        scores = ConsistencyDetector(skip=False).compute_consistency_scores(text, list(dialects.values()))
        # A header holds the true delimiter but no decimal commas, and only commas turn up so evenly by chance.
        even = {mark: mark != "," and len({line.count(mark) for line in bare}) == 1 for mark in common}
        return max(common, key=lambda mark: (shares[mark], even[mark], scores[dialects[mark]].Q or 0))
    split = [line.split() for line in bare]
    if common == ["\t"] and shares["\t"] < 1 and len(set(map(len, split))) == 1:
        return _SPACE  # Tabs on some lines, spaces on others.
    return common[0] if common else _SPACE if edges or _is_labelled_list(split) else _NONE


def _is_labelled_list(split: Sequence[Row]) -> bool:
    """Whether lines such as "a17 1" are two cells, where "John Smith" and "Account 17" are one."""
    if len(set(map(len, split))) != 1 or len(split[0]) < 2 or len({row[0] for row in split}) <= len(split) / 2:
        return False
    labels = known("values.fraud", "values.legit", "values.unknown")
    return all(row[-1].lower() in labels or re.fullmatch(r"[-+\d.:/]+", row[-1]) for row in split[len(split) > 1 :])


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ").replace(b"\r", b"\n")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _uncommented(data: bytes, delimiter: str) -> tuple[bytes, list[str]]:
    """A line such as "#tag,#other" is a row, and so is "#1001" in a list; "# a, b" is a comment."""
    if b"#" not in data and b"%" not in data:
        return data, []
    other = {_SPACE: r"[^\r\n]*", _NONE: ""}.get(delimiter, rf'[^"\r\n{re.escape(delimiter)}]*')
    comment = re.compile(rf'[#%](?<![^\r\n].)(?:[ #%][^"\r\n]*(?:"[^"\r\n]*"[^"\r\n]*)*|{other})(?![^\r\n])'.encode())
    comments = comment.findall(data)
    return (comment.sub(b"", data) if comments else data), [line.decode() for line in comments]


def _header_in(comments: Sequence[str], delimiter: str, width: int) -> list[str] | None:
    """SNAP and numpy write the header as a comment."""
    ends = known("directed_sides", "plain_sides", "identifier")
    for text in (comment.lstrip("#% ") for comment in comments[:10]):
        cells = text.split() if delimiter == _SPACE else text.split(delimiter)
        if len(cells) == width > 1 and all(ends & set(words_of(cell)) for cell in cells[:2]):
            return cells
    return None


def _direction_in(comments: Sequence[str]) -> bool | None:
    """SNAP says "# Directed graph", and KONECT "% asym"."""
    meanings = {"directed": True, "asym": True, "undirected": False, "sym": False}
    first_words = (words_of(comment)[:1] for comment in comments[:10])
    return next((meanings[word] for words in first_words for word in words if word in meanings), None)


def _first_rows(data: bytes, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the offset of each and of their end."""
    lines = list(islice(_LINE.finditer(data), SNIFFED_LINES))
    if any(line.end() - line.start() > MEGABYTE for line in lines):
        raise ValueError("a line is longer than the limit of 1 MB")
    offsets = [*(line.start() for line in lines), lines[-1].end() if lines else 0]
    reader = csv.reader((line[0].decode().rstrip("\r\n") + "\n" for line in lines), delimiter=delimiter)
    rows, starts = [], offsets[:1]
    for row in reader:
        rows.append(row)
        starts.append(offsets[reader.line_num])
    return rows, starts


def _widened(headers: list[str], body: Sequence[Row], usual: int) -> list[str]:
    """R gives its row numbers no header, and some programs end each row, but not the header, with a separator."""
    if usual == len(headers) + 1 and [row[0] for row in body] == [str(n + 1) for n in range(len(body))]:
        return ["", *headers] if all(row[-1] for row in body) else [*headers, ""]
    blank_beyond = not any(cell.strip() for row in body for cell in row[len(headers) :])
    return headers + [""] * (usual - len(headers)) if blank_beyond else headers


def _parsed(name: str, data: pa.Buffer, delimiter: str, width: int, has_quotes: bool) -> tuple[pa.Table, list[str]]:
    """Rows that are short are padded, in their place. Rows with too many cells cannot be trusted, and are skipped."""
    check_shape(name, 0, width, 0)
    names = [str(number + 1) for number in range(width)]
    if not data.size:
        return _padded(name, [], width), []
    irregular: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    def read(threads: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=4 * MEGABYTE),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=has_quotes, invalid_row_handler=None if threads else set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    if data.size > 8 * MEGABYTE and settings().threads > 1:
        with suppress(pa.ArrowInvalid):
            return read(threads=True), []
    cells = read(threads=False)  # Irregular rows are numbered only on one thread.
    mended, short, long = {}, [], []
    for number, text in irregular.items():
        if text.count('"') % 2 and "\n" in text:
            raise _unclosed_quote(name, text)
        row = next(csv.reader([text], delimiter=delimiter), [])
        if any(cell.strip() for cell in row[width:]):
            long.append(text)
        elif text.strip():
            mended[number] = [cell or None for cell in row[:width]]
            short += [text] if len(row) < width else []
    if len(long) > (len(cells) + len(irregular)) / 10 + 1:
        raise GraphclueError(
            f"{name} has {counted(width, 'column')}, but {counted(len(long), 'row')} with more cells, such as "
            f"{quoted(long[0])}. Put quotes around values that hold the separator, and load it again."
        )
    if mended:
        regular = np.delete(np.arange(len(cells) + len(irregular)), list(irregular))
        order = np.argsort(np.append(regular, list(mended)), kind="stable")
        cells = pa.concat_tables([cells, _padded(name, list(mended.values()), width)]).take(order)
    faults = [(short, "with too few cells had the rest taken as blank"), (long, "with too many cells were skipped")]
    return cells, [
        f"{name}: {counted(len(texts), 'row')} {fault} ({listed(map(quoted, sorted(texts)), 2)})."
        for texts, fault in faults
        if texts
    ]


def _unclosed_quote(name: str, text: str) -> GraphclueError:
    return GraphclueError(f"{name} has a quote that is never closed, at {quoted(text)}. Close or remove it.")


def _padded(name: str, rows: Sequence[Sequence[str | None]], width: int) -> pa.Table:
    check_shape(name, len(rows), width, sum(map(len, rows)))
    columns = [column[1:] for column in zip_longest([None] * width, *rows)]
    return pa.table({str(number): pa.array(column, pa.string()) for number, column in enumerate(columns, 1)})


def _tidied(name: str, cells: pa.Table, headers: Row | None, titles: Sequence[Row]) -> Table:
    """Name the columns, and drop blank rows, repeated headers and columns with neither a name nor a value."""
    present = np.zeros(len(cells), bool)
    for column in cells.columns:
        if not present.all():
            present |= flags(pc.is_valid(column))
    if headers:
        repeats = np.ones(len(cells), bool)
        for column, header in zip(cells.columns[:3], headers, strict=False):
            if header and repeats.any():
                repeats &= flags(pc.equal(as_text(column), header))
        present &= ~repeats
    cells = cells if present.all() else cells.filter(present)
    names = [header.strip() for header in headers] if headers else [""] * cells.num_columns
    kept = [index for index, header in enumerate(names) if header or cells.column(index).null_count < len(cells)]
    names = column_names(name, [names[index] if headers else str(index + 1) for index in kept])
    table = Table(name, cells.select(kept).rename_columns(names), headed=bool(headers))
    if lines := [" ".join(filter(None, row)) for row in titles if any(row)]:
        table = table.noting(f"{name}: skipped {counted(len(lines), 'title row')} ({listed(map(quoted, lines), 2)}).")
    return _without_total(table)


def _without_total(table: Table) -> Table:
    if len(table) < 2 or len(table.columns) < 2:
        return table
    first, *rest = [column[-1].as_py() or "" for column in table.cells.columns]
    if first.strip().lower() not in known("values.total") or not all(not cell or is_figure(cell) for cell in rest):
        return table
    return replace(table, cells=table.cells[:-1]).noting(f"{table.name}: skipped the last row, {quoted(first)}.")
