"""MCP resources: the feature glossary and each graph's schema."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphclue_server.mcp_server import GraphclueServer


def register(server: "GraphclueServer") -> None:
    pass
