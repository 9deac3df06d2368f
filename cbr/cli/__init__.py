"""The `cbr` command. It only parses, calls the library and prints.

A command's handler is imported only when it runs, so that `--help` does not wait for NumPy.
"""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

import click

from cbr import __version__
from cbr.cli import commands, process
from solvers.runtime import memory

_SECTIONS = {
    "Is this casebase consistent?": [
        commands.check,
        commands.review,
        commands.repair,
        commands.summary,
        commands.init,
    ],
    "Why this outcome?": [commands.predict, commands.explain, commands.implicants, commands.prefer],
    "Where does the reasoner misbehave?": [
        commands.verify,
        commands.compare,
        commands.evaluate,
        commands.reproduce,
    ],
    "Logic and evidence": [commands.logic, commands.translate, commands.certificate],
    "Pictures and files": [commands.draw, commands.report, commands.examples, commands.completion],
}


class _Grouped(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, own in _SECTIONS.items():
            with formatter.section(title.rstrip("?")):
                formatter.write_dl([(c.name or "", c.get_short_help_str(70)) for c in own])


@click.group(
    "cbr",
    cls=_Grouped,
    commands=[command for own in _SECTIONS.values() for command in own],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=(
        "Start with `cbr examples`, then `cbr check examples/trade-secrets.yaml`.\n\n"
        "Exit status: 0 yes or done, 1 no, 2 bad input, 3 stopped by a limit."
    ),
)
@click.version_option(__version__, prog_name="bcl-cbr")
def cli() -> None:
    """Verify case-based reasoners with modal logic and SAT/SMT."""


def _status(kept: list[object]) -> int:
    """Run the command line and return its exit status. Status 1 means "no", so Ctrl-C, a failed
    write and a bug must each end with another."""
    try:
        # Windows would expand ~p, which is a formula, and *.
        status = cli.main(
            prog_name="cbr", standalone_mode=False, obj=kept, windows_expand_args=False
        )
        return status or 0
    except click.ClickException as error:
        error.show()
        return process.BAD_INPUT
    except (click.Abort, KeyboardInterrupt) as interrupt:
        kept.append(interrupt)
        return process.INTERRUPTED
    except SystemExit as ending:  # click's, after completion or a closed pipe
        return process.CLOSED_PIPE if ending.code else 0
    except OSError as error:
        click.echo(f"Error: cannot write the answer ({error.strerror or error}).", err=True)
        return process.BAD_INPUT
    except BaseException as error:  # a panic in Rust is no Exception
        if memory.ran_out(error):
            click.echo(f"Unknown: {process.NO_MEMORY} before the answer was written.", err=True)
            return process.STOPPED
        import traceback

        traceback.print_exc()
        click.echo(process.BUG, err=True)
        return process.INTERNAL_ERROR


def main() -> None:
    """Run the command line, and end the process."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # Redirected output would get the code page on Windows.
        own = stream.isatty() or "PYTHONIOENCODING" in os.environ
        reconfigure = getattr(stream, "reconfigure", dict)
        reconfigure(encoding=None if own else "utf-8", errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only take time and memory
    gc.set_threshold(200_000, 20, 20)  # the default spends a third of a run finding no garbage
    sys.set_int_max_str_digits(0)  # exact counts of situations can be very long
    kept: list[object] = []  # what the command built
    status = process.BAD_INPUT
    # It runs after the handlers with which libraries remove their temporary files.
    atexit.register(lambda: process.leave(status, kept))
    with suppress(OSError):  # not even the error could be written
        status = _status(kept)
