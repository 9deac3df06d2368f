"""From a file's bytes to its text."""

import codecs
import json
from contextlib import suppress

from bcl.errors import InputError
from bcl.options import either, option

_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


def _decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text in `data` and its encoding, which is the given one or else a usual one."""
    wide = json.detect_encoding(data) if data.startswith(_WIDE_MARKS) else None
    known = encoding or wide
    for name in [known] if known else ["utf-8", "windows-1252"]:
        with suppress(UnicodeError):
            return data.decode(name), name
    fault = f"it is not {encoding.upper()} text" if encoding else "its encoding is not known"
    raise InputError(f"{fault}. Save it as UTF-8, or give {option('encoding')}.")


def as_utf_8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return the `data` in UTF-8, and a note if it was found to be in another encoding."""
    data, notes = data.removeprefix(codecs.BOM_UTF8), []
    if encoding or not data.isascii():
        text, found = _decoded(data, encoding)
        if found != "utf-8":
            data = text.removeprefix("\ufeff").encode()
        if found not in (encoding, "utf-8"):
            remedy = f"If letters look wrong, give {either('`encoding`', '--encoding NAME')}."
            notes.append(f"It is not UTF-8, and was read as {found}. {remedy}")
    if b"\0" in data:
        remedy = f"End its name as its format does, or give {option('encoding')}."
        raise InputError(f"it is not text. {remedy}")
    return data, notes
