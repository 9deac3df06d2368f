"""Running a command: its time limit, its progress bar, its output and its exit status."""

import json
import os
import re
import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pkgutil import resolve_name
from shutil import get_terminal_size
from time import monotonic

import click

from bcl.errors import InputError
from bcl.options import on_command_line
from cbr.cli.arguments import Arguments
from cbr.cli.code import blamed
from cbr.cli.meter import Meter
from cbr.cli.process import BAD_INPUT, NO_MEMORY, STOPPED, as_interrupted, leave, supervise
from cbr.present.text.blocks import Block, Forewarning, Weight, terminal
from cbr.present.text.details import detail
from cbr.present.text.reply import Reply
from cbr.present.text.screen import COLUMNS, one_screen
from solvers.runtime import memory
from solvers.runtime.limits import Stopped, reporting, time_limit

# Seconds past the time limit in which partial results may still be put together; a guess.
_GRACE = 0.6
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STARTED = monotonic()
_NARROWEST = 40  # columns to which text is wrapped
TYPED = "cbr.typed"  # the key, in a context's `meta`, of the arguments after the command's name


def _say(lines: list[str], error: bool = False) -> None:
    """Print `lines`, to standard error if `error` is set. Control characters are escaped, so that
    those in users' names do not reach the terminal."""
    if lines:
        text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], "\n".join(lines))
        if not error and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
            *verdict, rest = f"{text}\n".split("\n", lines[0].count("\n") + 1)
            text = (click.style("\n".join(verdict), bold=True) + f"\n{rest}").removesuffix("\n")
        click.echo(text, err=error)


def _width() -> int:
    """Return the width to wrap to: $COLUMNS, or else one screen's unless the terminal is narrower.
    A pipe gets one screen's, since people read what is saved or paged too."""
    if (asked := os.environ.get("COLUMNS", "")).isdecimal() and int(asked):
        return max(_NARROWEST, int(asked))
    own = get_terminal_size().columns if sys.stdout.isatty() else COLUMNS
    return max(_NARROWEST, min(own, COLUMNS))


def _verbose_command(context: click.Context) -> str:
    """Return the running command with --verbose added, quoted for the shell."""
    typed = context.meta[TYPED]
    at = typed.index("--") if "--" in typed else len(typed)
    words = [*context.command_path.split(), *typed[:at], "--verbose", *typed[at:]]
    if sys.platform == "win32":
        from subprocess import list2cmdline  # which would slow every start elsewhere

        return list2cmdline(words)
    return shlex.join(words)


def _show(reply: Reply, notes: Sequence[str], more: str | None) -> None:
    """Print a `reply` with its `notes`: all of it, or one screen if a command shows `more`."""
    first = [f"Note: {note}" for note in notes if isinstance(note, Forewarning)]
    last = [f"Note: {note}" for note in notes if not isinstance(note, Forewarning)]
    warnings = detail(Weight.LEAD, [*first, ""] if first else [])
    blocks: list[Block] = [*warnings, *reply.blocks, *(["", *last] if last else [])]
    lines = list(terminal(blocks if more is None else one_screen(blocks, more), _width()))
    _say(lines[: len(warnings)])
    _say(lines[len(warnings) :])


def _stopped(reason: str, as_json: bool, unknown: Mapping[str, object]) -> None:
    message = f"Unknown: {reason} before there was an answer."
    if reason == NO_MEMORY:
        message += " Allow it more, or use fewer rows or columns."
    _say([message], error=as_json)
    if as_json:
        click.echo(json.dumps({**unknown, "stopped": reason}))


@contextmanager
def _watchdog(seconds: float, give_up: Callable[[], None]) -> Iterator[None]:
    """Call `give_up` and end the process if the block runs past so many `seconds`, as it can in a
    native call that never checks the time."""
    finishing = threading.Lock()

    def bite() -> None:
        if finishing.acquire(blocking=False):
            give_up()
            leave(STOPPED)

    timer = threading.Timer(min(seconds + _GRACE, threading.TIMEOUT_MAX), bite)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        finishing.acquire()
        timer.cancel()


def run(
    handler: str, given: Mapping[str, object], unknown: Mapping[str, object], light: bool
) -> None:
    """Run a command with the options `given`, print its reply, and exit with its status. The other
    arguments are those of `options.command`."""
    meter = Meter()
    try:
        with on_command_line():
            _run(handler, given, unknown, light, meter)
    finally:
        meter.clear()


def _run(
    handler: str,
    given: Mapping[str, object],
    unknown: Mapping[str, object],
    light: bool,
    meter: Meter,
) -> None:
    context, inputs = click.get_current_context(), Arguments(given)
    as_json, timeout = inputs.json, inputs.timeout
    whole_process, kept = context.obj is not None, context.ensure_object(list)
    if sys.stdout is None:
        raise OSError("standard output is closed")

    def stopped(reason: str) -> None:
        meter.clear()
        _stopped(reason, as_json, unknown)

    if whole_process:
        supervise(stopped)
    meter.start()
    try:
        with as_interrupted(), ExitStack() as stack:
            # The library is imported only here, under the supervisor: it takes long to load, and
            # may not fit under a cap on memory.
            function: Callable[[Arguments], Reply] = resolve_name(f"cbr.cli.handlers.{handler}")
            if not light:
                inputs = resolve_name("cbr.cli.inputs:Inputs")(given)
            kept.append(inputs)
            if timeout is not None and whole_process:
                timeout = max(0, timeout - (monotonic() - _STARTED))
                stack.enter_context(_watchdog(timeout, lambda: stopped(str(Stopped()))))
            if meter.shown:
                stack.enter_context(reporting(meter.report))
            if inputs.engine == "smt":  # a second opinion, for every figure in the answer
                from solvers.dominance.pairwise import instead_of_index  # which needs NumPy

                stack.enter_context(instead_of_index())
            stack.enter_context(time_limit(timeout))
            reply = function(inputs)
    except (KeyboardInterrupt, click.ClickException):
        raise
    except BaseException as error:
        kept.append(error)
        # A reader takes whatever its library raises for a sign of a damaged file.
        if memory.ran_out(error.__context__ if isinstance(error, InputError) else error):
            stopped(NO_MEMORY)
        elif isinstance(error, Stopped):
            stopped(str(error))
        elif (own := blamed(error, inputs.code_files)) or isinstance(error, InputError):
            meter.clear()
            _say([f"Error: {error if isinstance(error, InputError) else own}"], error=True)
            context.exit(BAD_INPUT)
        else:
            raise RuntimeError("the command failed") from error  # an OSError would mean the output
        context.exit(STOPPED)
    notes = [f"Note: {note}" for note in inputs.notes]
    data = inputs.facts | reply.data | {"notes": inputs.notes}
    document = json.dumps(data, indent=2 if sys.stdout.isatty() else None) if as_json else ""
    meter.clear()  # only now, since a long document takes a while
    if as_json:
        _say(notes, error=True)
        click.echo(document)
    elif isinstance(
        text := reply.data.get("text"), str
    ):  # a file's content: nothing else may go with it
        _say(notes, error=True)
        click.echo(text.encode(errors="replace"), nl=False)  # a file is UTF-8
    else:
        _show(reply, inputs.notes, None if inputs.wants_all else _verbose_command(context))
    context.exit(reply.status)
