"""The line that shows, on a terminal, that a command is at work.

The command only reports. A watcher draws, so the line moves even during a long call in a library.
"""

import signal
import sys
import threading
from contextlib import suppress
from math import inf
from time import monotonic
from typing import Any

_DELAY = 1.0  # seconds, within which a command shows no line; a guess
_TICK = 0.2  # seconds between two drawings, and between two reports; a guess
_STALE = 2.0  # seconds, after which a task that has not reported again is taken to be over; a guess
_CLEARING = 0.3  # seconds for which an answer waits for the line to be wiped; a guess
_TASK, _IDLE = "{desc} {percentage:3.0f}%|{bar}| {elapsed}", "working {elapsed}"


class Meter:
    """It does nothing unless standard error is a terminal. After a fork, one process may report
    and the other watch."""

    def __init__(self) -> None:
        self.shown = bool(sys.stderr and sys.stderr.isatty())
        self._reported = -inf
        if self.shown:
            from socket import socketpair

            self._reporter, self._watcher = socketpair()
            self._reporter.settimeout(_CLEARING)
            self._watcher.settimeout(_TICK)

    def report(self, task: str, share: float) -> None:
        """Pass on how far a `task` has come, at most once a tick."""
        if self.shown and monotonic() - self._reported > _TICK:
            self._reported = monotonic()
            with suppress(OSError):
                self._reporter.sendall(f"{share} {task}\n".encode())

    def clear(self) -> None:
        """Wipe the line for good, so that something else can be written."""
        if self.shown:
            self.shown = False
            with suppress(OSError):
                self._reporter.sendall(b"\n")
                self._reporter.recv(1)

    def watch(self) -> None:
        """Start drawing the line, in a thread."""
        if self.shown:
            with suppress(RuntimeError):  # under a cap on memory there may be no thread to be had
                threading.Thread(target=self._draw, daemon=True).start()

    def _draw(self) -> None:
        from socket import SHUT_WR

        if sys.platform != "win32":  # they must wake the main thread
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGALRM])
        start, heard, received, latest = monotonic(), -inf, b"", b"0 "
        bar: Any = None
        with suppress(OSError, MemoryError):
            while True:
                with suppress(TimeoutError):
                    *lines, received = (received + self._watcher.recv(1 << 16)).split(b"\n")
                    if b"" in lines:
                        break
                    heard, latest = monotonic(), lines[-1] if lines else latest
                if monotonic() - start > _DELAY:
                    bar = bar if bar is not None else _bar(monotonic() - start)
                    share, _, bar.desc = latest.decode().partition(" ")
                    bar.n = min(float(share), 1.0)
                    bar.bar_format = _TASK if monotonic() - heard < _STALE else _IDLE
                    bar.refresh()
            if bar is not None:
                bar.close()
            self._watcher.shutdown(SHUT_WR)


def _bar(elapsed: float) -> Any:
    from tqdm import tqdm

    bar = tqdm(total=1.0, leave=False, bar_format=" ")
    bar.start_t -= elapsed
    return bar
