"""What is found about a trained model's score, and about the real cases whose answer changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bcl.space.vocabulary import Situation, Value
from bcl.verdict import Verdict


@dataclass(frozen=True)
class ScorePair:
    """Two `situations` with the `scores` that the real model gave them. They differ only in the
    features that are `changed`, and a model that decides at `cut` answers them differently.

    For a fortiori the second is the stronger for the higher outcome, and has the lower score. For
    bias the second has the higher score. `near` is the id of the nearest real case.
    """

    situations: tuple[Situation, Situation]
    scores: tuple[float, float]
    changed: Sequence[str]
    cut: float
    near: str | None


@dataclass(frozen=True)
class ScoreVerdict(Verdict):
    """Whether a property holds at every cut. If the `result` is None, `stopped` says why.

    True is proved by a `method`, of the model's trees or weights in exact arithmetic. False comes
    with a `pair` whose scores differ by more than the `tolerance`, or get different answers at the
    model's own cut. A smaller fault leaves the result unknown.
    """

    pair: ScorePair | None = None
    method: str = ""
    tolerance: float = 0.0


@dataclass(frozen=True)
class LargestChange:
    """The most by which the protected columns alone can move the score, as a probability.

    It is at least `low`, which the real model gave for a `pair` of situations. It is proved to be
    at most `high`, apart from the library's own rounding; if that is None, `why_not` gives the
    reason. It is `tight` if the two agree to one part in a thousand. The largest change that was
    found in a real case is `real`, and `real_case` is the id of the case that has it.
    """

    low: float
    high: float | None
    tight: bool
    pair: ScorePair | None
    real: float
    real_case: str | None
    why_not: str = ""


@dataclass(frozen=True)
class Change:
    """A real case, with an `id`, whose `answer` becomes `new_answer` when protected columns get new
    `values`, where a blank is "missing". Its `score` then becomes `new_score`, if the model gives
    scores."""

    id: str
    values: Mapping[str, Value]
    answer: str
    new_answer: str
    score: float | None
    new_score: float | None


@dataclass(frozen=True)
class Changes:
    """The real `cases` whose answer changes with protected columns, of so many that were `tried`.

    The list is `complete` if each case was tried with every combination of the values that those
    columns have in the table, a blank included. Otherwise more cases may change.
    """

    cases: Sequence[Change]
    tried: int
    complete: bool
