from typing import Annotated, Self

from pydantic import Field

from graphclue.replies.markdown import CODE
from graphclue.replies.report import Code, Listing, Part

Parameters = Annotated[dict[str, str | int | float], CODE]


class PairRow(Part):
    metapath: Code | None = None
    source: str
    source_name: str | None = None
    target: str
    target_name: str | None = None
    path_count: int
    dwpc: float
    best_path: str | None = None


class ExamplePath(Part):
    path: str
    share_of_dwpc: float


class Choice(Part):
    metapath: Code
    source: str | None = None
    target: str | None = None
    in_words: str


class FeatureQuery(Part):
    metapath: Code
    in_words: str
    cypher: Code
    parameters: Parameters


class Execution(Part):
    database: str
    rows: int
    agrees: bool


class MetapathAnswer(Listing):
    planner: str | None = None
    metapath: Code | None = None
    source: str | None
    target: str | None
    in_words: str | None = None
    choices: list[Choice] = Field(default_factory=list)
    rows: list[PairRow]
    paths: list[ExamplePath] = Field(default_factory=list)
    cypher: Code | None = None
    parameters: Parameters | None = None
    queries: list[FeatureQuery] = Field(default_factory=list)
    executed: Execution | None = None
    database_rows: list[PairRow] = Field(default_factory=list)

    def shortened(self) -> Self | None:
        for name in ("database_rows", "paths", "choices"):
            if len(items := getattr(self, name)) > 2:
                return self.model_copy(update={name: items[:-1]})
        if len(self.queries) > 1:
            note = "Some queries were left out for length. Give limit=10 to get them all."
            return self.model_copy(
                update={"queries": self.queries[:-1], "notes": [*dict.fromkeys([*self.notes, note])]}
            )
        return super().shortened()
