"""The answer to whether a property holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from bcl.verdict import Verdict
from cbr.verification.replay import Counterexample


@dataclass(frozen=True, repr=False)
class Verification(Verdict):
    """Whether a property holds: its `result` is None if a limit `stopped` the search.

    The `method` covered the `scope`, and `searched` is false only if that is a theorem about every
    casebase. `complete` says that no minimal one is missing from the `counterexamples`.
    """

    counterexamples: Sequence[Counterexample] = ()
    scope: str = ""
    searched: bool = True  # the answer comes from this casebase, and not from a theorem alone
    complete: bool = False
    method: str = "SAT"

    def __repr__(self) -> str:
        if self.result is None:
            return f"<Unknown: {self.stopped}>"
        proved = f"<Holds in {self.scope}, by {self.method}>"
        return proved if self.result else f"<Fails: {str(self.counterexample)[1:]}"

    @property
    def holds(self) -> bool | None:
        """Yes, no, or None for unknown."""
        return self.result

    @property
    def counterexample(self) -> Counterexample | None:
        """The first one, if any."""
        return self.counterexamples[0] if self.counterexamples else None
