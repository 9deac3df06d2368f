"""Answers to yes/no questions."""

from dataclasses import dataclass

from solvers.runtime.limits import Stopped


@dataclass(frozen=True)
class Verdict:
    """`result` is None when a limit stopped the search; `stopped` then says which."""

    result: bool | None
    stopped: str = ""

    def __bool__(self) -> bool:
        """An unknown answer raises `Stopped`, so that `if` cannot take it for a no."""
        if self.result is None:
            raise Stopped(f"the answer is unknown: {self.stopped}")
        return self.result
