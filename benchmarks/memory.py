"""Peak memory of the largest child process."""

import threading
from contextlib import suppress
from typing import Self

import psutil


class PeakMemory:
    """Samples the resident size every 20 ms while the block runs."""

    def __init__(self) -> None:
        self.bytes, self._done = 0, threading.Event()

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
        while True:
            with suppress(psutil.Error):  # A child may end between being listed and being read.
                self.bytes = max([self.bytes, *(child.memory_info().rss for child in psutil.Process().children())])
            if self._done.wait(0.02):
                return
