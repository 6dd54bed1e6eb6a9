"""The generated reference pages. `python -m graphclue_server.reference`, run in the checkout, writes them again."""

from pathlib import Path
from typing import Any

from graphclue.explain.glossary import glossary
from graphclue_prompts import render
from graphclue_server import snapshots


def pages() -> dict[str, str]:
    return {"tools.md": render("tools", tools=snapshots.stored().values(), kind=_kind), "features.md": glossary()}


def _kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return " or ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {_kind(schema['items'])}" if "items" in schema else schema["type"]


if __name__ == "__main__":
    for name, text in pages().items():
        Path("docs", name).write_text(text.rstrip() + "\n", encoding="utf-8")
