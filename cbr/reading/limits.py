"""What the readers accept. Input past a limit is refused before any work is done on it."""

from pathlib import Path

from bcl.errors import InputError

# Stated limits (docs/limits.md), not measured ones.
MAX_TABLE_BYTES = 2 << 30
MAX_DOCUMENT_BYTES = 256 << 20
MAX_CASES = 20_000_000
MAX_FEATURES = 100_000
MAX_CELLS = 2_000_000_000  # cases × features
MAX_NESTING = 30
MAX_ALIASED = 10_000_000  # YAML nodes reached through aliases


def read_bytes(path: Path, most: int) -> bytes:
    """Return the bytes of the file at `path`, or refuse it if there are more than `most`."""
    try:
        if path.stat().st_size <= most:
            with path.open("rb") as file:
                data = file.read() if path.is_file() else file.read(most + 1)
            if len(data) <= most:
                return data
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}). Check the path.") from None
    raise InputError(f"it is larger than the limit of {most >> 20:,} MB. Split it or sample it.")


def check_size(cases: int, features: int) -> None:
    """Refuse a casebase beyond the limits above."""
    sizes = {"cases": cases, "features": features, "cases × features": cases * features}
    for (what, count), most in zip(sizes.items(), (MAX_CASES, MAX_FEATURES, MAX_CELLS)):
        if count > most:
            past = f"{count:,} {what} is past the limit of {most:,}"
            raise InputError(f"{past}. Split it or sample it.")
