"""How a message names an option or an action, for a caller in Python or on the command line.

The library never writes a flag itself. It calls `option` or `either`, and the command line turns
the result into a flag by running inside `on_command_line`.
"""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from shlex import quote

from solvers.runtime.limits import processor_limit, setting

_command_line: ContextVar[bool] = ContextVar("command_line", default=False)


def on_command_line() -> AbstractContextManager[None]:
    """Word the messages that are made inside this block for a user of the `cbr` command."""
    return setting(_command_line, True)


def either(python: str, command_line: str) -> str:
    """Return the words that suit the caller, for advice that is not simply one option."""
    return command_line if _command_line.get() else python


def option(name: str, value: object = None) -> str:
    """Return the option with this `name`, and any `value`, as the caller would write it.

    In Python that is `model='result'`, and on the command line `--model result`. A `value` of True
    stands for a flag that takes no value.
    """
    flag = f"--{name.replace('_', '-')}"
    if value is None:
        return either(f"`{name}`", flag)
    return either(f"{name}={value!r}", flag if value is True else f"{flag} {quote(str(value))}")


def default_limit(seconds: float) -> AbstractContextManager[None]:
    """Limit the search inside this block to so many `seconds` of processor time, and say how to
    allow it more if it stops."""
    reason = f"the default time limit, which {option('timeout')} replaces, was reached"
    return processor_limit(seconds, reason)
