"""Algorithms 1 and 2 exactly as printed, run on every small casebase."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, product
from operator import le, lt
from typing import Any

from cbr.reasoners.aacbr.framework import grounded
from proofs.checking import EXAMPLE, require, result
from proofs.notation import DEFAULT, Case, cases, mined, reasoner, subsets

METHOD = "running the algorithms on every casebase"
SCOPE = "bounded: 3 features, coherent, no case on ∅"


@dataclass
class Run:
    """The framework that Algorithms 1 and 2 have built so far, and what was observed on the way."""

    arguments: list[Case] = field(default_factory=lambda: [DEFAULT])
    attacks: set[tuple[Case, Case]] = field(default_factory=set)
    strata: int = 0
    ended: bool = True
    every_add_was_right: bool = True

    def outcome(self, new: frozenset[str]) -> str:
        """Return the outcome that the framework's grounded extension gives a `new` case."""
        listed = list(enumerate(self.arguments))
        attackers = {i: [j for j, a in listed if (a, b) in self.attacks] for i, b in listed}
        return (
            "-" if 0 in grounded(attackers, [i for i, b in listed if not b[0] <= new])[0] else "+"
        )

    def simple_add(self, case: Case) -> None:
        """Add a `case` by Algorithm 1, and record whether the attacks still match Definition 3."""
        relevant = [b for b in self.arguments if b[0] <= case[0]]
        defended = [b for b in relevant if not any((a, b) in self.attacks for a in relevant)]
        self.attacks |= {(case, b) for b in defended if b[1] != case[1]}
        self.arguments.append(case)
        self.every_add_was_right &= self.attacks == set(mined(self.arguments).attacks)

    @property
    def kept(self) -> set[Case]:
        """The cases that have been added, without the default."""
        return set(self.arguments[1:])


@cache
def algorithm_2(dataset: frozenset[Case], below: Callable[[Any, Any], bool] = lt) -> Run:
    """Run Algorithm 2 on a `dataset`, whose strata are formed by the order `below`. The run is cut
    off, and marked as not `ended`, once it has had more rounds than there are cases."""
    run, unprocessed = Run(), set(dataset)
    while unprocessed and run.ended:
        stratum = {a for a in unprocessed if not any(below(b[0], a[0]) for b in unprocessed)}
        run.ended = run.strata < len(dataset)
        unprocessed -= stratum
        for case in [case for case in stratum if run.outcome(case[0]) != case[1]]:
            run.simple_add(case)
        run.strata += 1
    return run


@cache
def surprising(case: Case, among: frozenset[Case]) -> bool:
    """Return whether the other cases `among` these predict another outcome for a `case`."""
    return bool(mined(among - {case}).predict(case[0]) != case[1])


def is_concise(subset: set[Case], dataset: frozenset[Case]) -> bool:
    """Return whether a `subset` holds exactly the cases of a `dataset` that are surprising with
    respect to it."""
    return subset == {case for case in dataset if surprising(case, frozenset(subset))}


def datasets() -> Iterator[frozenset[Case]]:
    """Yield every coherent dataset over three features that has no case on ∅."""
    points = subsets("abc")[1:]
    for outcomes in product(" -+", repeat=len(points)):
        yield frozenset(case for case in zip(points, outcomes) if case[1] != " ")


@result("AA-CBR Theorem 18", METHOD, SCOPE)
def theorem_18() -> None:
    """Algorithm 2 ends, after as many strata as the longest chain of cases has members."""

    def height(cases: Set[Case]) -> int:
        return max((1 + height({b for b in cases if b[0] < a[0]}) for a in cases), default=0)

    runs = ((algorithm_2(dataset), height(dataset)) for dataset in datasets())
    require(all(run.ended and run.strata == longest for run, longest in runs), "it does")
    require(not algorithm_2(frozenset(cases("a+")), le).ended, "it does not if ⪯ is put for ≺")


@result("AA-CBR Theorem 19", METHOD, SCOPE)
def theorem_19() -> None:
    """Each call of Algorithm 1 inside Algorithm 2 gives the framework of Definition 3."""
    require(all(algorithm_2(d).every_add_was_right for d in datasets()), "it does")
    run = Run()
    for case in sorted(cases("ab+ a+"), key=lambda case: -len(case[0])):
        run.simple_add(case)
    require(not run.every_add_was_right, "it fails when specific cases come first")


@result("AA-CBR Theorem 20", METHOD, SCOPE)
def theorem_20() -> None:
    """The cases that Algorithm 2 keeps are concise."""
    require(all(is_concise(algorithm_2(d).kept, d) for d in datasets()), "they are")
    require(not all(is_concise(set(d), d) for d in datasets()), "the whole dataset is not always")


@result("AA-CBR Corollary 21", METHOD, SCOPE)
def corollary_21() -> None:
    """They are the only concise subset, and the one that this toolkit computes."""
    for dataset in datasets():
        parts = (
            set(part) for size in range(len(dataset) + 1) for part in combinations(dataset, size)
        )
        found = [part for part in parts if is_concise(part, dataset)]
        require(found == [algorithm_2(dataset).kept] == [set(mined(dataset).concise)], "it is")


@result("AA-CBR Lemma 8 and Theorem 19, with a case on ∅ (erratum)", "running Algorithm 1", EXAMPLE)
def case_on_the_default() -> None:
    """{∅:+} is coherent, yet it and the default attack each other. Algorithm 1 misses an attack,
    and an added {a}:- attacks a case whose attacker is relevant to it."""
    (empty,), (added,) = cases("+"), cases("a-")
    require(not algorithm_2(frozenset([empty])).every_add_was_right, "Theorem 19 fails")
    require((added, empty) in mined([empty, added]).attacks, "the added case attacks ∅:+")
    require((DEFAULT, empty) in mined([empty]).attacks, "the default, always relevant, does too")


@result(
    "AA-CBR Theorem 20 and Corollary 21, with a case on ∅ (erratum)", "running Algorithm 2", EXAMPLE
)
def not_concise() -> None:
    """On {∅:+, c:-, ab:-, bc:+, abc:-} the cases that Algorithm 2 keeps are not concise. On
    {∅:+, a:-, bc:-, bcd:+} Definition 22 gives + for abcd, and Algorithm 2's framework does not."""
    dataset = frozenset(cases("+ c- ab- bc+ abc-"))
    require(not is_concise(algorithm_2(dataset).kept, dataset), "they are not concise")
    second = "+ a- bc- bcd+"
    require(reasoner(second, "abcd", "cautious").predict(list("abcd")).outcome == "+", "it gives +")
    require(algorithm_2(frozenset(cases(second))).outcome(frozenset("abcd")) == "-", "that gives -")
