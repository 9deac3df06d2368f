"""Render the sections as one HTML file, with its styles and scripts inside it."""

import re
from collections.abc import Container, Sequence
from importlib.resources import files
from urllib.parse import urlencode

from bcl.options import either, option
from cbr.present.html.section import Filter
from cbr.present.text.blocks import Cited, Meaning, Text
from cbr.present.text.drawing import with_links

# In the order in which they need each other.
_STYLES = "theme layout tables charts print"
_SCRIPTS = (
    "data precedent hierarchy opponents dom scorecard table search csv explorer pairs trial case"
    " print in_view router"
)
_FIGURE = re.compile(r"[-−+≈\d.,%]*")


def _sources(folder: str, names: str, suffix: str) -> list[str]:
    own = files("cbr.present.html") / folder
    return [(own / f"{name}{suffix}").read_text("utf-8") for name in names.split()]


def _address(**entries: str) -> str:
    return "#" + urlencode(entries, errors="replace")


def _anchor(title: str) -> str:
    """Return the HTML id of the section with this `title`. It cannot be confused with the name of a
    view, and it needs no escaping in a URL."""
    return "on-" + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", title)


def _once(blocks: Sequence[object]) -> list[object]:
    """Drop repeated explanations of a term from one section's `blocks`. Other sections may repeat
    them, since a reader may skip sections."""
    return [b for at, b in enumerate(blocks) if not isinstance(b, Meaning) or b not in blocks[:at]]


def _figures(rows: Sequence[Sequence[str]]) -> list[bool]:
    """Return, for each column, whether it holds only numbers, and so is aligned to the right."""

    def figure(cell: str) -> bool:
        return bool(_FIGURE.fullmatch(cell)) and all(isinstance(p, str) for p in Text(cell).parts)

    return [all(map(figure, column)) for column in zip(*rows)]


def render(ids: Container[str], columns: Container[str], **values: object) -> str:
    """Render the page from these template `values`, which are escaped. Mentions of the cases with
    these `ids` become links, and so do filters on these `columns`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def case_address(id: str) -> str | None:
        return _address(case=id) if id in ids else None

    def filtered(cases: Filter | None) -> str | None:
        if cases is None or cases[0] not in columns:
            return None
        return _address(cases="", column=cases[0], test="is", value=cases[1])

    def parts(text: str) -> list[tuple[str, str | None]]:
        """Split `text` into its parts, each with the address that it links to, or None. Hints are
        left out, because they are for the terminal."""
        return [
            (part, None) if isinstance(part, str) else (part.words, case_address(part.id))
            for part in Text(text).parts
            if isinstance(part, str | Cited)
        ]

    environment = Environment(
        loader=PackageLoader("cbr.present.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "anchor": _anchor,
        "parts": parts,
        "filtered": filtered,
        "linked": lambda svg: with_links(svg, case_address),
        "once": _once,
        "figures": _figures,
        "kind": lambda b: type(b).__name__,
    }
    environment.globals |= {"either": either, "option": option}
    styles, scripts = _sources("styles", _STYLES, ".css"), _sources("scripts", _SCRIPTS, ".js")
    return environment.get_template("page.html").render(values, styles=styles, scripts=scripts)
