"""How a certificate names its format, and the files that it is about."""

import os
from collections.abc import Mapping
from pathlib import Path

FORMAT, VERSION = "bcl-cbr certificate", 2


def portable(path: str | os.PathLike[str], start: Path = Path()) -> str:
    """Return a `path` with forward slashes, and relative to `start` unless it is on another
    drive."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(path).replace(os.sep, "/")


def located(source: Mapping[str, object], folder: Path) -> dict[str, object]:
    """Return the arguments for `load`, with their files found from the certificate's folder."""
    found = dict(source)
    for key in ("path", "schema"):
        if isinstance(name := source.get(key), str):
            places = (folder / spelling for spelling in (name.replace("\\", "/"), name))
            found[key] = Path(os.path.normpath(max(places, key=Path.exists)))
    return found
