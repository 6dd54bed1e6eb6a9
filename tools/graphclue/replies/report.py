"""The base of every reply."""

import math
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from graphclue.graph import Graph
from graphclue.replies.markdown import CODE, to_markdown

# Shown verbatim in a code span or block, for text that the reader will copy: a query, a metapath, a path.
Code = Annotated[str, CODE]


class Part(BaseModel):
    """A reply or a piece of one. A field left at a default of None or [] is not sent; an explicit None is."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    def data(self) -> dict[str, Any]:
        """The structured form, in plain JSON values."""
        return {
            name: _plain(value)
            for name, field in type(self).model_fields.items()
            if (value := getattr(self, name)) not in (None, []) or field.is_required()
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Part):
        return value.data()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    return value


class NodeRef(Part):
    id: str
    name: str | None = None
    type: str | None = None

    @classmethod
    def of(cls, graph: Graph, node: int, **fields: Any) -> Self:
        """Subclasses pass their own `fields`."""
        return cls(id=graph.ids[node], name=graph.name_of(node), type=graph.type_of(node), **fields)


class Report(Part):
    status: Literal["done", "working"] = "done"
    summary: str
    notes: list[str] = Field(default_factory=list)

    def markdown(self) -> str:
        return to_markdown(self)

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def shortened(self) -> Self | None:
        """The same reply with less in it, or None if nothing can go."""
        return None


class Page(Part):
    total_rows: int
    offset: int
    more: str | None = None
    saved_to: Code | None = None
    _table: pd.DataFrame = PrivateAttr(init=False)

    def ending_after(self, shown: int) -> Self:
        end = self.offset + shown
        more = None
        if end < self.total_rows:
            more = f"Showing {shown} of {self.total_rows:,} rows. Use offset={end} for the next ones"
            more += "." if self.saved_to else ", or save_as for all."
        elif not shown and self.total_rows:
            more = f"offset={self.offset} is past the last of the {self.total_rows:,} rows."
        return self.model_copy(update={"more": more})


class Listing(Report):
    """A reply that shows one page of a table. Subclasses narrow `rows`."""

    rows: list[Any]
    page: Page

    @property
    def table(self) -> pd.DataFrame:
        """Every row, as `save_as` writes them."""
        return self.page._table

    def shortened(self) -> Self | None:
        if len(self.rows) <= 1:
            return None
        return self.model_copy(update={"rows": self.rows[:-1], "page": self.page.ending_after(len(self.rows) - 1)})
