from collections.abc import Callable
from typing import Any, Literal, Self

import pandas as pd
from pydantic import PrivateAttr

from graphclue.models.suspects.ranking import Method
from graphclue.models.suspects.trials import Design
from graphclue.replies.report import Listing, Part

Verdict = Literal["better than the baselines", "no better than a baseline", "no better than chance"]


class Reason(Part):
    family: str
    contribution: float
    text: str
    nodes: list[str] | None = None


class Suspect(Part):
    """The report's `base_score`, the contributions and `rest` add up to the score."""

    rank: int | None = None
    id: str
    name: str | None = None
    type: str | None = None
    label: str | None = None
    transaction: str | None = None
    score: float
    probability: float | None = None
    reasons: list[Reason] | None = None
    in_favour: Reason | None = None
    rest: float | None = None

    def briefer(self) -> Self | None:
        """With only its first reason; None if that is all it has."""
        reasons = self.reasons or []
        dropped = reasons[1:] + ([self.in_favour] if self.in_favour else [])
        if not dropped:
            return None
        rest = round((self.rest or 0) + sum(reason.contribution for reason in dropped), 6)
        first = [reason.model_copy(update={"nodes": None}) for reason in reasons[:1]]
        return self.model_copy(update={"reasons": first, "in_favour": None, "rest": rest})


class Contender(Part):
    ranking: str
    found: float
    auroc: float
    auprc: float


class BacktestReport(Part):
    design: Design
    cutoff: str | None = None
    rounds: int
    hidden: int
    candidates: int
    top: int
    recall_interval: list[float]
    precision_at_least: float
    auroc_interval: list[float]
    auroc_among_labelled: float | None = None
    verdict: Verdict
    results: list[Contender]


class Suspects(Listing):
    method: Method
    base_score: float
    rows: list[Suspect]
    backtest: BacktestReport | None = None
    _whole: Callable[[], pd.DataFrame] = PrivateAttr(init=False)

    @property
    def table(self) -> pd.DataFrame:
        return self._whole().reset_index(drop=True)

    def __getstate__(self) -> dict[Any, Any]:
        """A pickle takes the table, and not the graph and the model that make it."""
        return super().__getstate__() | {"__pydantic_private__": {"_whole": self.table.copy}}

    def shortened(self) -> Self | None:
        """Detail goes before rows do, from the bottom up, but the first suspect keeps its own."""
        for position in range(len(self.rows) - 1, 0, -1):
            if brief := self.rows[position].briefer():
                return self.model_copy(update={"rows": [*self.rows[:position], brief, *self.rows[position + 1 :]]})
        for position in range(len(self.rows) - 1, 0, -1):
            if self.rows[position].reasons:
                bare = self.rows[position].model_copy(update={"reasons": None, "rest": None})
                return self.model_copy(update={"rows": [*self.rows[:position], bare, *self.rows[position + 1 :]]})
        return super().shortened()
