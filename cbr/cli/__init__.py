"""The `cbr` command. It only parses, calls the library and prints.

Commands import the library when they run, so that `--help` does not wait for NumPy.
"""

import atexit
import gc
import os
import signal
import sys

import click

from cbr import __version__
from cbr.cli import audit, explain, logic, output, verify

_SECTIONS = {
    "Is this casebase consistent?": [audit.check, audit.repair, audit.summary, audit.init],
    "Why this outcome?": [explain.predict, explain.explain, explain.implicants, explain.prefer],
    "Where does the reasoner misbehave?": [verify.verify, verify.compare, verify.evaluate],
    "Logic and evidence": [logic.logic, logic.translate, logic.certificate],
    "Pictures and files": [output.draw, output.report, output.examples, output.completion],
}
INTERNAL_ERROR, INTERRUPTED = 70, 130


class _Grouped(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title.rstrip("?")):
                formatter.write_dl([(c.name or "", c.get_short_help_str(70)) for c in commands])


@click.group(
    "cbr",
    cls=_Grouped,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=(
        "Start with `cbr examples`, then `cbr check examples/trade-secrets.yaml`.\n\n"
        "Exit status: 0 yes or done, 1 no, 2 bad input, 3 stopped by a limit."
    ),
)
@click.version_option(__version__, prog_name="bcl-cbr")
def cli() -> None:
    """Verify case-based reasoners with modal logic and SAT/SMT."""


def main() -> None:
    """Status 1 means "no", so neither Ctrl-C, a closed pipe nor a bug may end with it."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    gc.set_threshold(200_000, 20, 20)  # the default spends a third of a run finding no garbage
    sys.set_int_max_str_digits(0)  # exact counts of situations can be very long
    kept: list[object] = []  # what the command built, which would take seconds to free
    try:
        status = cli.main(prog_name="cbr", standalone_mode=False, obj=kept)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt) as interrupt:
        kept.append(interrupt)
        status = INTERRUPTED
    except Exception:
        import traceback

        traceback.print_exc()
        click.echo("This is a bug in bcl-cbr, and no answer. Please report it.", err=True)
        status = INTERNAL_ERROR
    atexit._run_exitfuncs()  # libraries remove their temporary files there
    os._exit(status or 0)  # click.echo has flushed all that it wrote
