"""From sections to one file, with its styles and scripts inside it."""

import re
from collections.abc import Container, Sequence
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from cbr.text.blocks import Cited, Meaning, Text
from cbr.text.drawing import with_links

# In the order in which they need each other.
_STYLES = "theme layout tables charts print"
_SCRIPTS = (
    "data precedent hierarchy opponents dom table search csv explorer pairs trial case print router"
)
_FIGURE = re.compile(r"[-≈\d.,%]*")


def _sources(folder: str, names: str, suffix: str) -> list[str]:
    own = files("cbr.page") / folder
    return [(own / f"{name}{suffix}").read_text("utf-8") for name in names.split()]


def _address(**entries: str) -> str:
    return "#" + urlencode(entries, errors="replace")


def _anchor(title: str) -> str:
    """It cannot be taken for the name of a view, and an address needs no escapes for it."""
    return "on-" + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", title)


def _once(blocks: Sequence[object]) -> list[object]:
    """A section explains each term once. Its reader may have skipped the sections before it."""
    return [b for at, b in enumerate(blocks) if not isinstance(b, Meaning) or b not in blocks[:at]]


def _figures(rows: Sequence[Sequence[str]]) -> list[bool]:
    """Which columns hold only numbers, and so are aligned to the right."""

    def figure(cell: str) -> bool:
        return bool(_FIGURE.fullmatch(cell)) and all(isinstance(p, str) for p in Text(cell).parts)

    return [all(map(figure, column)) for column in zip(*rows)]


def render(ids: Container[str], **values: Any) -> str:
    """The page with these `values`, all of which stay text. The cases with these `ids` are
    linked."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def case_address(id: str) -> str | None:
        return _address(case=id) if id in ids else None

    def parts(text: str) -> list[tuple[str, str | None]]:
        """Its words, each with any address. Hints are for the terminal."""
        return [
            (part, None) if isinstance(part, str) else (part.words, case_address(part.id))
            for part in Text(text).parts
            if isinstance(part, str | Cited)
        ]

    environment = Environment(
        loader=PackageLoader("cbr.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "anchor": _anchor,
        "parts": parts,
        "linked": lambda svg: with_links(svg, case_address),
        "once": _once,
        "figures": _figures,
        "kind": lambda b: type(b).__name__,
    }
    environment.globals["address"] = _address
    styles, scripts = _sources("styles", _STYLES, ".css"), _sources("scripts", _SCRIPTS, ".js")
    return environment.get_template("page.html").render(values, styles=styles, scripts=scripts)
