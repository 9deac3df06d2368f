"""Writes api.md from the docstrings: python docs/make_api.py"""

import inspect
from pathlib import Path

import bcl
import cbr
import cbr.estimators


def parameters(thing):
    if inspect.isclass(thing) and issubclass(thing, cbr.Reasoner):  # its __new__ takes anything
        thing = thing.__init__
    try:
        return [
            p for p in inspect.signature(thing).parameters.values() if p.name not in ("self", "cls")
        ]
    except (TypeError, ValueError):  # a property, or a built-in class
        return None


def call(name, thing):
    listed = parameters(thing)
    if listed is None:
        return name
    shown = (
        p.replace(
            annotation=p.empty,
            default=p.empty if callable(p.default) and p.default is not p.empty else p.default,
        )
        for p in listed
    )
    return f"{name}({', '.join(map(str, shown))})"


def members(kind):
    """Those that the class, and no public class above it, has."""
    public = {thing for _, things in sections() for thing in things.values()}
    found = {}
    for base in kind.__mro__:
        if base is not kind and (base in public or not base.__module__.startswith(("bcl", "cbr"))):
            break
        for name, member in vars(base).items():
            defined = (
                callable(member)
                or inspect.isdatadescriptor(member)
                or inspect.ismethoddescriptor(member)
            )
            inherited = any(hasattr(other, name) for other in kind.__mro__[1:] if other in public)
            added = type(member).__module__.startswith("sklearn")  # it adds methods to subclasses
            if defined and not (
                name.startswith("_") or inherited or added or inspect.ismemberdescriptor(member)
            ):
                found.setdefault(name, getattr(kind, name))
    return found


def sections():
    for package in (cbr, bcl):
        things = {name: getattr(package, name) for name in package.__all__}
        yield package.__name__, {name: thing for name, thing in things.items() if callable(thing)}
    own = vars(cbr.estimators).items()
    yield (
        "cbr.estimators",
        {n: t for n, t in own if getattr(t, "__module__", "") == "cbr.estimators" and n[0] != "_"},
    )


def page():
    lines = ["# API reference", "", "Made from the docstrings by `python docs/make_api.py`."]
    for package, things in sections():
        lines += ["", f"## `{package}`"]
        for name in sorted(things, key=str.casefold):
            thing = things[name]
            lines += ["", f"### `{call(name, thing)}`", "", inspect.getdoc(thing)]
            own = members(thing) if inspect.isclass(thing) else {}
            lines += [""] if own else []
            for member, value in own.items():
                shown = (
                    call(member, value) if inspect.isroutine(value) and callable(value) else member
                )
                lines.append(f"- `{shown}`: {' '.join((inspect.getdoc(value) or '').split())}")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(page(), encoding="utf-8")
