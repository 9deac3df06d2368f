"""Binary-input classifier logic, and classifiers with their explanations. See `bcl.api`."""

from typing import TYPE_CHECKING

from solvers.runtime.lazy import export, exported

if TYPE_CHECKING:
    from bcl.api import *  # noqa: F403
else:  # which keeps a misspelt name an error for type checkers

    def __getattr__(name: str) -> object:
        return export(__name__, name)


def __dir__() -> list[str]:
    return exported(__name__)
