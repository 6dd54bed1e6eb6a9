"""What benchmarks share. A topic is a module here: its docstring is a title and the method, and `rows()` the table."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")
Row = dict[str, str]


def data_folder() -> Path:
    if not os.environ.get("GRAPHCLUE_DATA"):
        raise SystemExit("Set GRAPHCLUE_DATA to the folder of public data sets.")
    return Path(os.environ["GRAPHCLUE_DATA"]).resolve()


def timed(call: Callable[[], Result], repeats: int = 3, enough: float = 2.0) -> tuple[float, Result]:
    """The best of a few runs, in seconds, and the result. Stops repeating once `enough` seconds are spent."""
    durations: list[float] = []
    while True:
        start = time.perf_counter()
        result = call()
        durations.append(time.perf_counter() - start)
        if len(durations) >= repeats or sum(durations) >= enough:
            return min(durations), result


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.1f} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"
