"""Answers to yes/no questions."""

from dataclasses import dataclass

from solvers.runtime.limits import Stopped


@dataclass(frozen=True)
class Verdict:
    """The answer to a yes/no question. Its `result` is None if a limit stopped the search, and
    `stopped` then says which."""

    result: bool | None
    stopped: str = ""

    def __bool__(self) -> bool:
        """Return the result, or raise `Stopped` if it is unknown, so that `if` cannot read it as
        no."""
        if self.result is None:
            raise Stopped(f"the answer is unknown: {self.stopped}")
        return self.result
