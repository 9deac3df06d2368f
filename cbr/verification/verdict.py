"""The answer to whether a property holds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from bcl.verdict import Verdict
from cbr.definitions.spaces import Space
from cbr.verification.replay import Counterexample
from cbr.verification.score_results import Changes, LargestChange, ScoreVerdict
from solvers.runtime.limits import Stopped, time_limit


@dataclass(frozen=True, repr=False)
class Verification(Verdict):
    """Whether a property holds: its `result` is None if a limit `stopped` the search.

    The `method` covered the `scope`, and `searched` is always true. `complete` says that no
    minimal one is missing from the `counterexamples`. For a trained model, `cut` is the one at
    which it decided, and `notes` has each assumption and doubt about it. A search of all
    casebases has the `space` that it covered, and the titles of its `reasoners`. A property of your
    own is `vacuous` if it holds only because its premise is never met.

    For a fortiori and bias, `at_every_cut` answers for the model's score, and `of_score` has the
    details. For bias, `largest_change` bounds the change in the score, and `changes` has the real
    cases whose answer changes, whose ids are `cases_changed`. Each is None where it has no answer.
    """

    counterexamples: Sequence[Counterexample] = ()
    scope: str = ""
    searched: bool = True  # the answer comes from this casebase, and not from a theorem alone
    complete: bool = False
    method: str = "SAT"
    cut: float | None = None
    notes: Sequence[str] = ()
    of_score: ScoreVerdict | None = None
    largest_change: LargestChange | None = None
    changes: Changes | None = None
    space: Space | None = None
    reasoners: Sequence[str] = ()
    vacuous: bool = False

    def __repr__(self) -> str:
        if self.result is None:
            return f"<Unknown: {self.stopped}>"
        proved = f"<Holds{' vacuously' * self.vacuous} in {self.scope}, by {self.method}>"
        return proved if self.result else f"<Fails: {repr(self.counterexample)[1:]}"

    @property
    def holds(self) -> bool | None:
        """Whether the property holds, or None if that is unknown."""
        return self.result

    @property
    def at_every_cut(self) -> bool | None:
        """Whether the property holds of a trained model's score, or None for unknown."""
        return None if self.of_score is None else self.of_score.result

    @property
    def cases_changed(self) -> list[str] | None:
        """The ids of the real cases whose answer changes with a protected column."""
        return None if self.changes is None else [change.id for change in self.changes.cases]

    @property
    def counterexample(self) -> Counterexample | None:
        """The first counterexample, if there is one."""
        return self.counterexamples[0] if self.counterexamples else None


def collected(
    source: Iterable[Counterexample],
    method: Callable[[], str],
    scope: str,
    limit: int | None,
    timeout: float | None,
) -> Verification:
    """Return the verdict from a `source` of counterexamples, which raises `Stopped` unless it has
    given them all."""
    found = []
    try:
        with time_limit(timeout):
            for counterexample in source:
                found.append(counterexample)
                if len(found) == limit:
                    return Verification(False, "", found, scope, method=method())
    except Stopped as stop:
        return Verification(False if found else None, str(stop), found, scope, method=method())
    return Verification(not found, "", found, scope, complete=True, method=method())
