"""The line that shows, on a terminal, that a command is at work."""

import os
import sys
import threading
from contextlib import suppress
from math import inf
from time import monotonic

_DELAY = 1.0  # seconds, within which a command shows no line; a guess
_TICK = 0.2  # seconds between two drawings; a guess
_STALE = 2.0  # seconds, after which a task that has not reported again is taken to be over; a guess
_BAR = 20  # characters


class Meter:
    """A thread draws the latest report, if standard error is a terminal. The line stands still
    during a native call that holds the interpreter."""

    def __init__(self) -> None:
        self.shown = bool(sys.stderr and sys.stderr.isatty())
        self._latest = "", 0.0, -inf
        self._done = threading.Event()
        self._drawing = threading.Thread(target=self._draw, daemon=True)

    def start(self) -> None:
        """Start drawing the line."""
        if self.shown:
            with suppress(RuntimeError):  # under a cap on memory there may be no thread to be had
                self._drawing.start()

    def report(self, task: str, share: float) -> None:
        """Record that a `share` of a `task` is done."""
        self._latest = task, share, monotonic()

    def clear(self) -> None:
        """Wipe the line for good, so that something else can be written."""
        self._done.set()
        if self._drawing.is_alive():
            self._drawing.join()

    def _draw(self) -> None:
        started = monotonic()
        if self._done.wait(_DELAY):
            return
        with suppress(OSError, MemoryError):
            width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            while not self._done.is_set():
                line = self._line(int(monotonic() - started))[:width]
                print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)
                self._done.wait(_TICK)
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)

    def _line(self, seconds: int) -> str:
        task, share, reported = self._latest
        elapsed, share = f"{seconds // 60:02}:{seconds % 60:02}", min(share, 1.0)
        if monotonic() - reported >= _STALE:
            return f"working {elapsed}"
        return f"{task} {share:4.0%}|{'#' * round(share * _BAR):{_BAR}}| {elapsed}"
