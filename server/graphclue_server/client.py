"""This server, as any MCP client sees it: a subprocess spoken to over stdio."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult


def connect(roots: Sequence[Path], home: Path | None = None) -> Client:
    """Use with `async with`. The server inherits the environment, and so the operator's settings."""
    arguments = ["-P", "-m", "graphclue_server", "serve", *(f"--root={root}" for root in roots)]
    environment = {**os.environ, **({"GRAPHCLUE_HOME": str(home)} if home else {})}
    return Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment))


async def call(client: Client, tool: str, arguments: dict[str, Any]) -> CallToolResult:
    """Call again for as long as the server says that it is still working."""
    while True:
        result = await client.call_tool(tool, arguments)
        if result.is_error or (result.structured_content or {}).get("status") != "working":
            return result
