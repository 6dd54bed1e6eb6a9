"""`graphclue demo`: a fraud question and a drug question, asked the way an assistant would."""

import asyncio
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphclue.errors import GraphclueError

if TYPE_CHECKING:
    from mcp import Client


@click.command("demo")
def command() -> None:
    """Answer a fraud question and a drug question on the samples."""
    with tempfile.TemporaryDirectory() as folder:
        if failure := asyncio.run(_demonstrate(Path(folder))):
            raise failure


async def _demonstrate(folder: Path) -> GraphclueError | None:
    from graphclue_server.client import connect

    async with connect([folder], home=folder / "home") as client:
        try:
            _ask("Here are our transfers and our known fraudsters. Who is next, and why?")
            payments = await _show(client, "load_graph", whole=False, path="payments")
            await _show(client, "find_suspects", graph=payments["graph"], limit=3)

            _ask("Which drugs might treat epilepsy, and through what biology?")
            drugs = await _show(client, "load_graph", whole=False, path="drugs")
            await _show(client, "predict_links", graph=drugs["graph"], node="epilepsy", relation="treats", limit=3)
        except GraphclueError as error:  # Raised in here, it would come out wrapped in the client's task group.
            return error
    click.echo("\nNext: `graphclue install claude-desktop`, or `graphclue load-graph YOUR_FILE.csv`.")
    return None


def _ask(question: str) -> None:
    click.secho(f"\n{question}", bold=True, fg="cyan")


async def _show(client: "Client", tool: str, whole: bool = True, **arguments: Any) -> dict[str, Any]:
    from graphclue_server.client import call
    from graphclue_server.terminal import show_markdown

    written = ", ".join(f"{name}={json.dumps(value)}" for name, value in arguments.items())
    click.secho(f"\n> {tool}({written})\n", fg="yellow")
    result = await call(client, tool, arguments)
    text = "".join(getattr(block, "text", "") for block in result.content)
    if result.is_error:
        raise GraphclueError(text)
    show_markdown(text if whole else text.partition("\n")[0])
    return result.structured_content
