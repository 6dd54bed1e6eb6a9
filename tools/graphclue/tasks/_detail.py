"""Shortening a reply by its rows' evidence, so that the rows themselves can stay."""

from collections.abc import Sequence
from typing import TypeVar

from graphclue.replies.report import Listing

Reply = TypeVar("Reply", bound=Listing)


def with_less_detail(reply: Reply, fields: Sequence[str]) -> Reply | None:
    """Without these fields in the last row that has any. None if no row has."""
    for position, row in reversed(list(enumerate(reply.rows))):
        if any(getattr(row, field, None) for field in fields):
            rows = [*reply.rows[:position], row.model_copy(update=dict.fromkeys(fields)), *reply.rows[position + 1 :]]
            return reply.model_copy(update={"rows": rows})
    return None
