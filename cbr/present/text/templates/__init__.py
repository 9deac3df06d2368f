"""Templates for pages and pictures. Every value is escaped unless a template says otherwise."""


def render(name: str, /, **values: object) -> str:
    """Return the template with this `name`, filled with `values`."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def printable(value: object) -> object:
        """Replace unprintable characters by spaces, because XML cannot hold control characters even
        when they are escaped."""
        if type(value) is not str:
            return value
        return "".join(c if c.isprintable() or c == "\n" else " " for c in value)

    environment = Environment(
        loader=PackageLoader("cbr.present.text"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=printable,
    )
    return environment.get_template(name).render(values)
