"""Templates for pages and pictures. Every value is escaped unless a template says otherwise."""

from typing import Any


def render(name: str, /, **values: Any) -> str:
    """Return the template with this `name`, filled with `values`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def printable(value: Any) -> Any:
        """Replace unprintable characters by spaces, because XML cannot hold control characters even
        when they are escaped."""
        plain = type(value) is str
        return (
            "".join(c if c.isprintable() or c == "\n" else " " for c in value) if plain else value
        )

    environment = Environment(
        loader=PackageLoader("cbr.present.text"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=printable,
    )
    return environment.get_template(name).render(values)
