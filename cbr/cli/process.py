"""How the process ends. Status 0 and 1 are answers, so nothing else may end with them."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NoReturn

BAD_INPUT, STOPPED, INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 2, 3, 70, 130, 141
BUG = "This is a bug in bcl-cbr, and no answer. Please report it."
_TIDYING = 0.7  # seconds in which an interrupted command may remove its partial files
_STUCK = 2  # seconds
_to_supervisor: list[int] = []


@cache  # once it has run out, not even this could be found
def memory_is_capped() -> bool:
    """Under a cap, libraries fail in every way but `MemoryError`."""
    if sys.platform == "win32":
        return False
    import resource

    caps = (resource.getrlimit(cap)[0] for cap in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(cap != resource.RLIM_INFINITY for cap in caps)


def leave(status: int, *_kept: object) -> NoReturn:
    """End at once: freeing what the command built could take seconds."""
    for pipe in _to_supervisor:
        os.write(pipe, bytes([status]))
    os._exit(status)


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal and the supervisor both send it
    raise KeyboardInterrupt


def _end_if_stuck(child: int, answers: int) -> None:
    """A library that cannot start a thread may wait for it for ever, on a lock and using no
    time."""
    from select import select

    before = None
    with suppress(OSError):
        while not select([answers], [], [], _STUCK)[0]:
            with open(f"/proc/{child}/stat") as stat, open(f"/proc/{child}/wchan") as waiting:
                used = stat.read().rpartition(")")[2].split()[11:13]
                if used == before and "futex" in waiting.read():
                    os.kill(child, signal.SIGKILL)
            before = used


def supervise(out_of_memory: Callable[[], None]) -> None:
    """Go on in a child process, while this one waits for its status.

    Native libraries abort, or even exit with 1, when memory runs out, and the kernel kills without
    a word. Only another process can say what happened. It also ends a call that is deaf to Ctrl-C.
    """
    if memory_is_capped():  # Polars would try for ever to start a thread, or to print a backtrace
        os.environ |= {"_RJEM_MALLOC_CONF": "background_thread:false", "RUST_BACKTRACE": "0"}
    if sys.platform != "linux":
        return
    import fcntl

    (answers, answering), (watching, alive) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.close(alive)
        fcntl.fcntl(watching, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watching, fcntl.F_SETFL, os.O_ASYNC)  # SIGIO ends it if the parent is killed
        _to_supervisor.append(answering)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once)
        return
    os.close(answering)
    interrupted = []

    def interrupt(number: int, _: object) -> None:
        interrupted.append(number)
        signal.setitimer(signal.ITIMER_REAL, _TIDYING if number == signal.SIGINT else 0)
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGINT if number == signal.SIGINT else signal.SIGKILL)

    signal.signal(signal.SIGALRM, interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    if memory_is_capped():
        _end_if_stuck(child, answers)
    said = os.read(answers, 1)
    ending = 0
    with suppress(ChildProcessError):  # the caller may have left SIGCHLD ignored
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if said or interrupted:
        os._exit(said[0] if said else INTERRUPTED)
    if -ending in (signal.SIGPIPE, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU):
        signal.raise_signal(-ending)
    if -ending == signal.SIGKILL or memory_is_capped():
        out_of_memory()
        os._exit(STOPPED)
    print(f"A library ended the process ({ending}). {BUG}", file=sys.stderr, flush=True)
    os._exit(INTERNAL_ERROR)
