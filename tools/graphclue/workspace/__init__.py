"""Where graphs live between calls and between processes."""

from collections.abc import Sequence
from pathlib import Path

from graphclue.errors import unknown
from graphclue.graph import Graph
from graphclue.settings import settings
from graphclue.workspace.files import Files


class Workspace:
    def __init__(self, home: Path | None = None, roots: Sequence[Path] | None = None) -> None:
        self.home = (home or settings().home).expanduser().resolve()
        self.files = Files(self.home, roots)
        self._held: dict[str, Graph] = {}

    def names(self) -> list[str]:
        return sorted(self._held)

    def graph(self, name: str) -> Graph:
        """The graph as its sources now stand, with the analyst's verdicts applied."""
        if name not in self._held:
            raise unknown("graph", name, self.names(), "Load one with load_graph.")
        return self._held[name]

    def hold(self, name: str, graph: Graph) -> None:
        """Give a name to a graph made in Python, for as long as this workspace object lives."""
        self._held[name] = graph

    def revision(self, name: str) -> str:
        """Cheap, and different whenever `graph(name)` would answer differently. Empty for an unknown name."""
        return str(id(self._held[name])) if name in self._held else ""
