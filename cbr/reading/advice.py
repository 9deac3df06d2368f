"""Advice on reading options that several messages give, worded for Python or the command line."""

from collections.abc import Iterable
from shlex import quote

from bcl.options import either, option


def blank_values_option(entries: Iterable[str]) -> str:
    """Return the option that declares these `entries`, each COLUMN=CODE, to be blanks."""
    listed = list(entries)
    return either(f"blank_values={listed!r}", f"--blank-values {quote(','.join(listed))}")


def blank_remedy(column: str) -> str:
    """Return advice on the blanks of a `column`, for where they cannot stay."""
    fill = either(f"fill={{{column!r}: VALUE}}", f"--fill {quote(f'{column}=VALUE')}")
    return (
        "A blank, or a marker like n/a, is not taken as 0 or absent: leave those cases out with"
        f" {option('missing', 'drop')}, give a value (or median, or mode) with {fill}, or leave the"
        f" column out with {option('ignore', column)}."
    )
