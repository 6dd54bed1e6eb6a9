"""`graphclue eval`: how well a model answers checkable questions with the tools, and with only the edge list."""

import tempfile
from pathlib import Path
from typing import Any

import click

from graphclue_server.ask import agent_options, run_agent

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("eval")
@agent_options
@click.option("--out", default="eval.jsonl", type=_FILE, show_default=True, help="Results; a run resumes from them")
@click.option("--seed", default=0, type=click.IntRange(0), show_default=True, help="Seeds the generated tasks")
@click.option("--transfers", default=600, type=click.IntRange(100), show_default=True, help="Size of the fraud graphs")
@click.option("--tasks", "task_files", multiple=True, type=_FILE, help="Run this file's tasks instead (repeatable)")
@click.option("--limit", type=click.IntRange(1), help="Run only this many tasks, taking the kinds in turn")
@click.option("--only", type=click.Choice(["tools", "edge-list"]), help="Run only one of the two conditions")
@click.option(
    "--write-tasks", type=click.Path(path_type=Path), help="Write the generated tasks to a new folder, and stop"
)
def command(
    out: Path,
    seed: int,
    transfers: int,
    task_files: tuple[Path, ...],
    limit: int | None,
    only: str | None,
    write_tasks: Path | None,
    **options: Any,
) -> None:
    """Score a language model on graph questions, with and without the tools.

    The tasks' files and the tools' replies go to the model's provider.
    """
    from graphclue_server.agent import Agent
    from graphclue_server.evals.generate import generate
    from graphclue_server.evals.runs import CONDITIONS, evaluate
    from graphclue_server.evals.summary import summary
    from graphclue_server.evals.tasks import kinds_in_turn, read_tasks
    from graphclue_server.terminal import show_markdown

    if write_tasks:
        click.echo(f"Wrote {generate(write_tasks, seed, transfers)}.")
        return
    agent = Agent(**options)
    with tempfile.TemporaryDirectory() as folder:
        paths = task_files or [generate(Path(folder, "tasks"), seed, transfers)]
        tasks = kinds_in_turn([task for path in paths for task in read_tasks(path)])[:limit]
        results = run_agent(agent, evaluate(agent, tasks, [only] if only else CONDITIONS, out))
    show_markdown(summary(results))
