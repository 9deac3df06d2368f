"""The casebases that a claim about all casebases is about, and the one in its counterexample."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from bcl.json_objects import Json
from cbr.checker.gates import require
from cbr.checker.settings import check_tiers
from cbr.checker.subject import situation
from cbr.definitions.cases import Cases, Definition
from cbr.definitions.spaces import COURTS, Candidate, Frame, Space, conflicts


def excluded(
    frame: Frame, cases: Cases, definitions: Sequence[Definition]
) -> list[tuple[int, int]]:
    """Return the pairs of `cases` that no casebase in a `frame` has together, for reasoners with
    these `definitions`."""
    own = () if frame.space.incoherent else (conflicts(each, cases) for each in definitions)
    return list(chain(frame.no_law(cases), *own))


def any_selection(frame: Frame, cases: Cases, definitions: Sequence[Definition]) -> Cases:
    """Return all the `cases` of a `frame`, each of which may be absent. Their algebra assumes that
    those present make up a casebase within the bounds."""
    algebra, most = cases.algebra, frame.space.max_cases
    presence = [algebra.variable() for _ in cases.outcomes]
    if most is not None and most < len(presence):
        algebra.assumed.append(~algebra.counts(presence, most + 1)[most + 1])
    chosen = replace(cases, presence=presence)
    algebra.assumed += [
        ~(presence[a] & presence[b]) for a, b in excluded(frame, chosen, definitions)
    ]
    return chosen


def stated_frame(space: Space, evidence: Json) -> Frame:
    """Return the frame of the counterexample in the `evidence`, which must be in the `space`."""
    plain = next(space.frames(tiered=False, symmetric=False))
    sides, above = evidence.get("sides", plain.sides), evidence.get("above", {})
    factors = space.features - space.dimensions if space.sides else 0
    allowed = len(sides) == space.features and list(sides[factors:]) == plain.sides[factors:]
    require(
        allowed and all(x in (0, 1) for x in sides), "its sides are not allowed by the question"
    )
    require(above in COURTS[space.courts], "its courts are not allowed by the question")
    check_tiers(tiers := evidence.get("tiers", []), plain.vocabulary)
    return Frame(space, sides, tiers, COURTS[space.courts][COURTS[space.courts].index(above)])


def stated_cases(frame: Frame, listed: Sequence[Sequence[Any]], ordered: bool) -> list[Candidate]:
    """Return the cases of a `frame` that are `listed`, each as its situation, its outcome, and
    perhaps its other keys in a casebase file. Where the reasoner takes them as `ordered`, they must
    come in an order that the search has."""
    most, written = frame.space.max_cases, list(map(frame.written, frame.candidates))
    require(most is None or len(listed) <= most, "it has more cases than were allowed")
    rows = [-1]
    for facts, outcome, *more in listed:
        case = {**situation(facts, frame.vocabulary).to_json(), "outcome": outcome}
        others = dict[str, object](*more)
        require(case.keys().isdisjoint(others), "a case gives its facts or its outcome twice")
        case |= others
        start = rows[-1] + 1 if ordered else 0
        require(case in written[start:], "a case is not allowed by the question")
        rows.append(written.index(case, start))
    return [frame.candidates[row] for row in rows[1:]]
