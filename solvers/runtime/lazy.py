"""Package exports that load on first use, so that a command imports only what it needs."""

from importlib import import_module
from importlib.util import find_spec


def export(package: str, name: str) -> object:
    """Return the attribute `name` of a `package`, importing it from the package's `api` module.

    A private name, or that of a submodule, raises `AttributeError`, which leaves submodules to the
    import system.
    """
    if (name.startswith("_") and name != "__all__") or find_spec(f"{package}.{name}"):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    found: object = getattr(import_module(f"{package}.api"), name)
    setattr(import_module(package), name, found)  # Looking for a submodule again would be slow.
    return found


def exported(package: str) -> list[str]:
    """Return the public names of a `package`."""
    return list(import_module(f"{package}.api").__all__)
