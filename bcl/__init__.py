"""Binary-input classifier logic, and classifiers with their explanations. See `bcl.api`."""

from typing import TYPE_CHECKING, Any

from solvers.runtime.lazy import export

if TYPE_CHECKING:
    from bcl.api import *  # noqa: F403
else:  # which keeps a misspelt name an error for type checkers

    def __getattr__(name: str) -> Any:
        return export(__name__, name)


def __dir__() -> list[str]:
    return list(export(__name__, "__all__"))
