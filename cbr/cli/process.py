"""How the process ends. Status 0 and 1 are answers, so nothing else may end with them."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from select import select
from typing import NoReturn

from solvers.runtime import memory

BAD_INPUT, STOPPED, INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 2, 3, 70, 130, 141
BUG = "This is a bug in bcl-cbr, and no answer. Please report it."
_UNDER_A_CAP = (
    "There is no answer. If the same happens without the cap on memory, it is a bug in bcl-cbr."
    " Please report it."
)
NO_MEMORY = "memory ran out"
_TIDYING = 0.5  # seconds in which an interrupted command may remove its partial files; a guess
_UNWINDING = 2  # seconds in which a panic that can reach Python does so; a guess
_M_ARENA_MAX = -8  # from glibc's malloc.h
_to_supervisor: list[int] = []
_pressed: list[int] = []


def leave(status: int, *_kept: object) -> NoReturn:
    """End the process at once with this `status`, because freeing what the command built could take
    seconds."""
    for pipe in _to_supervisor:
        os.write(pipe, bytes([status]))
    os._exit(status)


@contextmanager
def as_interrupted() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on leaving the block if Ctrl-C was pressed in it. A library may
    have swallowed the interrupt, or turned it into an error of its own."""
    try:
        yield
    finally:
        if _pressed:
            raise KeyboardInterrupt


def _interrupt_once(number: int, _: object) -> None:
    _pressed.append(number)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal and the supervisor both send it
    raise KeyboardInterrupt


def _live_within_cap() -> None:
    """Set native libraries up for a cap on memory."""
    import ctypes

    # Polars would try for ever to start a thread, or to print a backtrace.
    os.environ |= {"_RJEM_MALLOC_CONF": "background_thread:false", "RUST_BACKTRACE": "0"}
    with suppress(AttributeError):  # only glibc has it, and would reserve 64 MB for each thread
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _wipe_line() -> None:
    """Wipe any line of progress that a child left on the terminal when it was ended."""
    if os.isatty(2):
        with suppress(OSError):
            os.write(2, b"\r\x1b[K")


def _relay(heard: int, answers: int, child: int) -> str:
    """Copy what native libraries write to the pipe `heard` until the `child` ends, and return it.

    If a thread of Rust panics for lack of memory, the others may wait for it for ever, so a child
    that does not end soon afterwards is killed.
    """
    text, patience = "", None
    while ready := select([heard, answers], [], [], patience)[0]:
        if heard not in ready:
            return text
        written = os.read(heard, 1 << 16)
        with suppress(OSError):
            os.write(2, written)
        text = text[-(1 << 16) :] + written.decode(errors="replace")
        if "panicked" in text and memory.tells_of_refusal(text):
            patience = _UNWINDING
    os.kill(child, signal.SIGKILL)
    return text


def _limit_reached(ending: int, seconds: float, complaints: str) -> str | None:
    """Name the limit, if any, that ended a child with this exit code. It used so many `seconds` of
    processor time, and its native libraries wrote these `complaints`."""
    import resource

    if -ending == signal.SIGKILL:  # how the kernel enforces both limits
        allowed = resource.getrlimit(resource.RLIMIT_CPU)[1]
        spent = allowed != resource.RLIM_INFINITY and seconds > allowed - 0.5
        return "the limit on processor time was reached" if spent else NO_MEMORY
    return NO_MEMORY if memory.tells_of_refusal(complaints) else None


def supervise(stopped: Callable[[str], None]) -> None:
    """On Linux, return in a child process, while this one waits and exits with the child's status.

    Native libraries abort, or even exit with 1, when memory runs out, and the kernel kills without
    a word. Only another process can then call `stopped` with the reason. It also ends a child that
    does not react to Ctrl-C because it is in a long native call.
    """
    if memory.is_capped():
        _live_within_cap()
    if sys.platform != "linux":
        return
    import fcntl

    (answers, answering), (watching, alive), (heard, complaining) = os.pipe(), os.pipe(), os.pipe()
    if not (child := os.fork()):
        os.close(alive)
        fcntl.fcntl(watching, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(watching, fcntl.F_SETFL, os.O_ASYNC)  # SIGIO ends it if the parent is killed
        _to_supervisor.append(answering)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once)
        if memory.is_capped() and sys.stderr:
            # A library's last words are the only way to tell a lack of memory from a crash.
            sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, sys.stderr.errors)
            os.dup2(complaining, 2)
        return
    os.close(answering)
    interrupted: list[int] = []

    def interrupt(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGINT if number == signal.SIGINT else signal.SIGKILL)
        if number == signal.SIGALRM:  # the kernel may take long to free the child's memory
            _wipe_line()
            os._exit(INTERRUPTED)
        if not interrupted:  # pressing it again must not put the end off
            signal.setitimer(signal.ITIMER_REAL, _TIDYING)
        interrupted.append(number)

    signal.signal(signal.SIGALRM, interrupt)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    complaints = _relay(heard, answers, child)
    said, ending, seconds = os.read(answers, 1), 0, 0.0
    with suppress(ChildProcessError):  # the caller may have left SIGCHLD ignored
        _, status, usage = os.wait4(child, 0)
        ending, seconds = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
    if not said:
        _wipe_line()
    if interrupted and said not in (b"\0", b"\1"):  # Z3 takes the signal itself, and gives up
        os._exit(INTERRUPTED)
    if said:
        os._exit(said[0])
    if -ending in (signal.SIGPIPE, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU):
        signal.raise_signal(-ending)
    if reason := _limit_reached(ending, seconds, complaints):
        stopped(reason)
        os._exit(STOPPED)
    cause = _UNDER_A_CAP if memory.is_capped() else BUG
    print(f"A library ended the process ({ending}). {cause}", file=sys.stderr, flush=True)
    os._exit(INTERNAL_ERROR)
