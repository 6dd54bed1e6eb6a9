"""`graphclue serve`."""

from pathlib import Path

import click


@click.command("serve")
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder that the assistant may read and write (repeatable; default: the current folder)",
)
def command(roots: tuple[Path, ...]) -> None:
    """Serve the tools to an MCP client."""
    from graphclue_server.mcp_server import serve_stdio

    serve_stdio(roots or _default_roots())


def _default_roots() -> list[Path]:
    """The current folder, unless that would expose the home folder or the whole disk."""
    here = Path.cwd().resolve()
    return [] if Path.home().resolve().is_relative_to(here) or here == here.parent else [here]
