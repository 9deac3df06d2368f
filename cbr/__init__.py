"""Verify case-based reasoners with modal logic and SAT/SMT. See `cbr.api`."""

from typing import TYPE_CHECKING, Any

from solvers.runtime.lazy import export, exported

__version__ = "0.3.0"

if TYPE_CHECKING:
    from cbr.api import *  # noqa: F403
else:  # which keeps a misspelt name an error for type checkers

    def __getattr__(name: str) -> Any:
        return export(__name__, name)


def __dir__() -> list[str]:
    return exported(__name__)
