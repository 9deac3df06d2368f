"""A reasoner or a property in the user's own Python file. Only an option can name one."""

import runpy
import sys
from functools import cache
from pathlib import Path
from traceback import extract_tb

from bcl.errors import InputError, suggestion


def file_of(name: object) -> str:
    """Return the file in a `name` like FILE.py:NAME, or "" if it is the name of something built
    in."""
    file = str(name).rpartition(":")[0]
    return file if file.lower().endswith(".py") else ""


@cache
def _run(path: Path, changed: int) -> dict[str, object]:
    """Run the file at `path`, once for each time that it has `changed`, and return its names."""
    # It may import its neighbours, but none of them may stand in for a module that we import.
    sys.path.append(folder := str(path.parent))
    try:
        return runpy.run_path(str(path), run_name=path.stem)
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]


def named(name: str) -> object:
    """Return what a `name` like FILE.py:NAME stands for, by running that file. Any other name is
    returned as it is."""
    if not (file := file_of(name)):
        return name
    if not (path := Path(file).resolve()).is_file():
        raise InputError(f"{file}: there is no such file.")
    try:
        found = _run(path, path.stat().st_mtime_ns)
    except (SyntaxError, SystemExit) as error:
        raise InputError(f"{file}: it cannot be run: {error!r}.") from None
    if (own := name.rpartition(":")[2]) not in found:
        public = [key for key in found if not key.startswith("_")]
        raise InputError(f"{file} defines no {own!r}. {suggestion(own, public)}")
    if isinstance(found[own], str | None):
        raise InputError(f"{file}: {own!r} is no reasoner and no property.")
    return found[own]


def blamed(error: BaseException, files: list[str]) -> str:
    """Say where in one of the user's `files` an `error` arose, or return "" if it was in none."""
    paths = {str(Path(file).resolve()): file for file in files}
    frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename in paths]
    if not frames:
        return ""
    place = f"{paths[frames[-1].filename]}, line {frames[-1].lineno}"
    return f"{place}: {type(error).__name__}: {str(error).removesuffix('.')}."
