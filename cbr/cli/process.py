"""How the process ends. Status 0 and 1 are answers, so nothing else may end with them."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NoReturn

from cbr.cli.meter import Meter

BAD_INPUT, STOPPED, INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 2, 3, 70, 130, 141
BUG = "This is a bug in bcl-cbr, and no answer. Please report it."
_TIDYING = 0.5  # seconds in which an interrupted command may remove its partial files; a guess
_STUCK = 2  # seconds in which a process that is not stuck uses at least one tick of time
_to_supervisor: list[int] = []
_pressed: list[int] = []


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


@contextmanager
def as_interrupted() -> Iterator[None]:
    """A library may turn Ctrl-C into an error of its own, or swallow it."""
    try:
        yield
    finally:
        if _pressed:
            raise KeyboardInterrupt


def _interrupt_once(number: int, _: object) -> None:
    _pressed.append(number)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal and the supervisor both send it
    raise KeyboardInterrupt


def _asleep(child: int) -> bool:
    """None of its threads is waiting for a processor or a disk, as one may on a busy machine."""
    from pathlib import Path

    stats = (task / "stat" for task in Path(f"/proc/{child}/task").iterdir())
    return all(stat.read_text().rpartition(")")[2].split()[0] == "S" for stat in stats)


def _end_if_stuck(child: int, answers: int) -> None:
    """A library that cannot start a thread may wait for it for ever, on a lock and using no
    time."""
    from select import select

    before = None
    while not select([answers], [], [], _STUCK)[0]:
        with (
            suppress(OSError),
            open(f"/proc/{child}/stat") as stat,
            open(f"/proc/{child}/wchan") as waiting,
        ):
            used = stat.read().rpartition(")")[2].split()[11:13]
            if used == before and "futex" in waiting.read() and _asleep(child):
                os.kill(child, signal.SIGKILL)
            before = used


def supervise(out_of_memory: Callable[[], None], meter: Meter) -> bool:
    """Go on in a child process where that can be done, while this one waits for its status.

    Native libraries abort, or even exit with 1, when memory runs out, and the kernel kills without
    a word. Only another process can say what happened. It also keeps the `meter` moving during a
    call that holds the interpreter, and ends one that is deaf to Ctrl-C.
    """
    if memory_is_capped():  # Polars would try for ever to start a thread, or to print a backtrace
        os.environ |= {"_RJEM_MALLOC_CONF": "background_thread:false", "RUST_BACKTRACE": "0"}
    if sys.platform != "linux":
        return False
    import fcntl

    (answers, answering), (watching, alive) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.close(alive)
        fcntl.fcntl(watching, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watching, fcntl.F_SETFL, os.O_ASYNC)  # SIGIO ends it if the parent is killed
        _to_supervisor.append(answering)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once)
        return True
    os.close(answering)
    interrupted: list[int] = []

    def interrupt(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGINT if number == signal.SIGINT else signal.SIGKILL)
        if number == signal.SIGALRM:  # the kernel may take long to free the child's memory
            meter.clear()
            os._exit(INTERRUPTED)
        if not interrupted:  # pressing it again must not put the end off
            signal.setitimer(signal.ITIMER_REAL, _TIDYING)
        interrupted.append(number)

    signal.signal(signal.SIGALRM, interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    meter.watch()
    if memory_is_capped():
        _end_if_stuck(child, answers)
    said = os.read(answers, 1)
    meter.clear()
    ending = 0
    with suppress(ChildProcessError):  # the caller may have left SIGCHLD ignored
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if interrupted and said not in (b"\0", b"\1"):  # Z3 takes the signal itself, and gives up
        os._exit(INTERRUPTED)
    if said:
        os._exit(said[0])
    if -ending in (signal.SIGPIPE, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU):
        signal.raise_signal(-ending)
    if -ending == signal.SIGKILL or memory_is_capped():
        out_of_memory()
        os._exit(STOPPED)
    print(f"A library ended the process ({ending}). {BUG}", file=sys.stderr, flush=True)
    os._exit(INTERNAL_ERROR)
