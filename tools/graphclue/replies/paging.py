"""`limit`, `offset` and `save_as`, the same in every tool."""

import pandas as pd

from graphclue.io.saving import check_table_name, write_table
from graphclue.replies.report import Page
from graphclue.workspace import Workspace


def save_table(workspace: Workspace, table: pd.DataFrame, save_as: str) -> str:
    """Write the table and return its absolute path."""
    check_table_name(save_as)
    with workspace.files.writing(save_as) as scratch:
        write_table(table, scratch)
    return str(workspace.files.writable(save_as))


def paginate(
    workspace: Workspace, table: pd.DataFrame, limit: int, offset: int, save_as: str | None
) -> tuple[pd.DataFrame, Page]:
    """The rows to show, and an account of the rest. The index is kept but not saved: put node numbers there."""
    saved_to = None if save_as is None else save_table(workspace, table, save_as)
    shown = table.iloc[offset : offset + limit]
    page = Page(total_rows=len(table), offset=offset, saved_to=saved_to)
    page._table = table.reset_index(drop=True)
    return shown, page.ending_after(len(shown))
