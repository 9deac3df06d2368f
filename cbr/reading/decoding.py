"""From a file's bytes to its text."""

import codecs
import logging

from bcl.errors import InputError

_REMEDY = "Save it as UTF-8, or give --encoding."


def as_utf_8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return the `data` in UTF-8, and a note if it was found to be in another encoding."""
    data, notes = data.removeprefix(codecs.BOM_UTF8), []
    if encoding is not None:
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise InputError(f"it is not {encoding.upper()} text. {_REMEDY}") from None
    elif not data.isascii():
        from bs4.dammit import UnicodeDammit

        logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # the error below says it better
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        if decoded.contains_replacement_characters:
            raise InputError(f"its encoding is not known. {_REMEDY}")
        if decoded.original_encoding != "utf-8":
            data = (decoded.unicode_markup or "").encode()
            read = f"It is not UTF-8, and was read as {decoded.original_encoding}."
            notes = [f"{read} If letters look wrong, give --encoding NAME."]
    if b"\0" in data:
        raise InputError("it is not text. End its name as its format does, or give --encoding.")
    return data, notes
