"""Threads for long library calls that release the interpreter, so that limits and Ctrl-C still
work."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from contextvars import copy_context
from typing import TypeVar

from solvers.runtime.limits import Stopped, check_time, progress, reporting

S = TypeVar("S")
T = TypeVar("T")


def in_threads(work: Callable[[S], T], items: Iterable[S], stack: int = 0) -> Iterator[T]:
    """Yield `work(item)` for each of the `items` in order, computed in parallel threads.

    The caller sees Ctrl-C and its time limit at once, even in the middle of a long call. The
    threads then stop when they next report progress. `stack` is the size of each thread's stack in
    bytes, or 0 for the default.
    """
    from concurrent.futures import Future, wait  # It loads logging, which would slow every start.

    jobs = [(item, Future[T]()) for item in items]
    waiting, latest, abandoned = iter(jobs), list[tuple[str, float]](), False

    def note(task: str, share: float) -> None:
        if abandoned:
            raise Stopped
        latest[:] = [(task, share)]

    def serve() -> None:
        for item, future in waiting:
            try:
                future.set_result(work(item))
            except BaseException as error:
                future.set_exception(error)
            if abandoned:
                return

    try:
        with reporting(note), ExitStack() as restoring:
            restoring.callback(threading.stack_size, threading.stack_size(stack))
            for _ in range(min(len(jobs), os.cpu_count() or 1)):
                # An executor's threads would keep the process from ending in a long call.
                threading.Thread(target=copy_context().run, args=[serve], daemon=True).start()
        for _, future in jobs:
            while not wait([future], 0.05).done:
                check_time(0)
                for task, share in latest:
                    progress(task, share, 0)
            yield future.result()
    finally:
        abandoned = True
