"""Peak memory of child processes, or of this one."""

import threading
from contextlib import suppress
from typing import Self

import psutil


class PeakMemory:
    """Samples the resident size every 20 ms while the block runs."""

    def __init__(self, children: bool = True) -> None:
        self.bytes, self._children, self._done = 0, children, threading.Event()

    def __enter__(self) -> Self:
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    def __str__(self) -> str:
        return f"{self.bytes / 1e9:.2f} GB"

    def _watch(self) -> None:
        watched: list[psutil.Process] = []
        while True:
            with suppress(psutil.Error):
                watched = watched or (psutil.Process().children() if self._children else [psutil.Process()])
                self.bytes = max([self.bytes, *(process.memory_info().rss for process in watched)])
            if self._done.wait(0.02):
                return
