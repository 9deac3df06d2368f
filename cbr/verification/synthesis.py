"""Searching all casebases over some number of features, for one reasoner or for two."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from bcl.errors import InputError, checking_types
from bcl.options import option
from bcl.verdict import Verdict
from cbr.casebase import Casebase
from cbr.definitions.aspects import Aspect, noting
from cbr.definitions.built_in import PRECEDENT, has_tiers, is_symmetric
from cbr.definitions.properties import PropertyLike, as_property
from cbr.definitions.scopes import all_casebases, changed_cases
from cbr.definitions.spaces import MAX_FRAMES, Frame, Space
from cbr.definitions.survey import survey
from cbr.reading.hierarchy import parse_hierarchy
from cbr.reasoners.conflicts.twins import Twins
from cbr.reasoners.custom import is_users
from cbr.reasoners.registry import VERIFIED
from cbr.verification.replay import Counterexample
from cbr.verification.selection import Claim, Selection, as_casebase, fitted
from cbr.verification.verdict import Verification
from solvers.boolean.circuit import Circuit
from solvers.runtime.limits import Stopped, check_time, time_limit

# What a space gains when a reasoner or a property turns out to read each aspect. None is given up
# in a space that would be too large, since the reason model would then pass for the result model.
_VARYING: Mapping[Aspect, tuple[str, int]] = {
    "sides": ("sides", True),
    "order": ("any_order", True),
    "dates": ("dates", 2),
    "courts": ("courts", 2),
    "reasons": ("reasons", True),
}
_ORDERED = 3  # cases, if their order has to vary and no bound is given


class _TooNarrow(Exception):
    """The reasoner has read something that the search does not vary yet."""


class _Search:
    """The search for a smallest counterexample to a `claim` in a `space`. It varies as well each
    aspect that is `read`, unless the option for that is among those that are `fixed`."""

    def __init__(
        self, claim: Claim, space: Space, fixed: Collection[str], read: set[Aspect]
    ) -> None:
        self.claim, self.space, self.fixed, self.read = claim, space, fixed, read
        empty = as_casebase(next(space.frames(tiered=False, symmetric=True)), [])
        self.samples = [fitted(empty, model) for model in claim.models]
        self.asked = survey(claim.property, empty.vocabulary, Circuit())
        self.tiered = any(map(has_tiers, claim.models))
        self.encoded = all(sample.is_encoded for sample in self.samples)
        self.stopped = ""
        read |= self.asked.reads
        for model in (sample.model for sample in self.samples if sample.model in PRECEDENT):
            read.update(("sides", "reasons") if model == "reason" else ("sides",))
        self.space = self._widened()

    def _widened(self) -> Space:
        space = self.space
        for aspect, (name, value) in _VARYING.items():
            if aspect not in self.read or name in self.fixed or getattr(space, name):
                continue
            built_in = not any(map(is_users, self.samples))  # those read their cases as a set
            if (aspect == "order" and built_in) or (space.links and aspect == "sides"):
                continue
            space = Space.of(space.options() | {name: value})
            if aspect == "order" and space.max_cases is None:
                space = replace(space, max_cases=_ORDERED)
        space.check()
        return space

    def _frames(self, space: Space) -> list[Frame]:
        symmetric = self.encoded and "names" not in self.asked.reads
        symmetric = symmetric and all(is_symmetric(sample.definition) for sample in self.samples)
        frames = list(islice(space.frames(self.tiered, symmetric), MAX_FRAMES + 1))
        if len(frames) > MAX_FRAMES:
            raise InputError(
                f"these features have over {MAX_FRAMES:,} ways to take their sides and tiers, which"
                " is more than are searched. Give fewer."
            )
        return frames

    def _smallest(self, space: Space, most: int | None) -> Counterexample | None:
        """Return a counterexample with fewest cases in a `space`, if there is one with at most
        `most`. It is in the plainest frame that has one."""
        best, unknown = None, None
        for frame in self._frames(space):
            try:
                found = None if most == -1 else Selection(self.claim, frame).smallest(most)
            except Stopped as stop:  # a reasoner that is run may still fail in another frame
                check_time()
                found, unknown = None, stop
            if self._widened() != self.space:
                raise _TooNarrow
            if found:
                best, most = found, len(found.reasoner.casebase) - 1
        if unknown and not best:
            raise unknown
        self.claim.limits.extend([str(unknown)] if unknown else [])
        return best

    def _smaller_spaces(self) -> Iterator[Space]:
        """Yield the spaces with fewer features or with no reasons, the smallest first."""
        space = self.space
        for features in range(space.features if space.links else 0, space.features + 1):
            fewest = max(0, features - (space.features - space.dimensions))
            for dimensions in range(fewest, min(features, space.dimensions) + 1):
                for reasons in sorted({False, space.reasons}):
                    yield replace(space, features=features, dimensions=dimensions, reasons=reasons)

    def _plainer(self, found: Counterexample) -> Counterexample:
        """Return a counterexample with as few cases as was `found`, and with fewest features."""
        for space in list(self._smaller_spaces())[:-1]:
            self.claim.failures.clear()
            try:
                if smaller := self._smallest(space, len(found.reasoner.casebase)):
                    return smaller
            except InputError:  # it may need a feature that is not among so few
                continue
            except Stopped as stop:
                check_time()
                self.claim.limits.append(str(stop))
        return found

    def _require_two_answers(self) -> None:
        for sample, given in zip(self.samples, self.claim.given):
            if is_users(sample) and len(given) == 1:
                raise Stopped(f"{sample.title} gives one answer whatever its cases and situation")

    def counterexample(self, shrink: bool) -> Counterexample | None:
        """Return a counterexample with fewest cases, or None if there is none or it has `stopped`.
        If it is to `shrink`, that has the fewest features too."""
        while True:
            best = None
            try:
                if (best := self._smallest(self.space, self.space.max_cases)) is None:
                    self._require_two_answers()
                return self._plainer(best) if best and shrink else best
            except Stopped as stop:
                self.stopped = str(stop)
                return best or next(reversed(self.claim.found), None)
            except _TooNarrow:
                self.space, self.claim = (
                    self._widened(),
                    Claim(self.claim.property, self.claim.models),
                )

    def scope(self) -> str:
        """Say which casebases were searched, and what they lack."""
        samples = self.samples
        word = "coherent" if all(isinstance(s.conflicts, Twins) for s in samples) else "consistent"
        scope = all_casebases(self.space, word, self.tiered, any(map(is_users, samples)))
        models = [sample.model for sample in samples]
        added = changed_cases(self.asked, models, learned=False, courts=bool(self.space.courts))
        return f"{scope}, where {added}" if added else scope


def _with_features(features: int | Casebase | Mapping[str, object]) -> dict[str, object]:
    """Return the options of a `Space` that say what its `features` are."""
    if isinstance(features, int):
        return {"features": features}
    links = features.hierarchy if isinstance(features, Casebase) else parse_hierarchy(features)
    if links is None:
        raise InputError("that casebase has no hierarchy. Give a number of features instead.")
    return {"features": len(links.ways()) - len(links.links), "hierarchy": links.to_json()}


@checking_types
def verify_all(
    features: int | Casebase | Mapping[str, object],
    model: object = None,
    property: PropertyLike = "cautious-monotonicity",
    max_cases: int | None = None,
    incoherent: bool = False,
    empty_case: bool = False,
    timeout: float | None = None,
    *,
    against: object = None,
    dimensions: int = 0,
    sides: bool | None = None,
    reasons: bool | None = None,
    courts: int | None = None,
    dates: int | None = None,
    any_order: bool | None = None,
    shrink: bool = True,
) -> Verification:
    """Decide whether a `property` holds of a `model`, as for `fit`, on every casebase over so many
    `features`, with at most `max_cases`. After `timeout` seconds the answer is unknown.

    In place of a number, `features` may be a hierarchy or a casebase that has one. The model is by
    default that hierarchy, and otherwise AA-CBR. A property of two reasoners sets it `against` the
    second. So many of the features are `dimensions`. `incoherent` admits twins (for precedent:
    conflicts), and `empty_case` a case with no factors.

    The factors' `sides`, the cases' `reasons`, and their `courts` and `dates` vary if a reasoner or
    the property reads them, and the cases come in `any_order` if the property moves one. Give one
    of these to decide for yourself; courts and dates are numbers.

    A counterexample has the fewest cases and then, if it is to `shrink`, the fewest features. The
    result's `scope` says what was left out. If the model raises an exception on some casebase, the
    answer is not yes.
    """
    varied = {"sides": sides, "reasons": reasons, "courts": courts, "dates": dates}
    varied = {
        name: own for name, own in (varied | {"any_order": any_order}).items() if own is not None
    }
    bounds = {"max_cases": max_cases, "incoherent": incoherent, "empty_case": empty_case}
    space = Space.of(_with_features(features) | bounds | varied | {"dimensions": dimensions})
    space.check()
    if model is None:
        model = "hierarchy" if space.links else VERIFIED
    claim = Claim(as_property(property), [model] if against is None else [model, against])
    if (claim.property.second is None) != (against is None):
        raise InputError(
            f"{option('against')} goes with a property of two reasoners, such as agrees or extends."
            " In your own, the second is a parameter annotated cbr.Reasoner."
        )
    with noting() as read:
        search = _Search(claim, space, varied, read)
        with time_limit(timeout):
            found = search.counterexample(shrink)
    stopped = search.stopped or ("; ".join(search.claim.limits[:1]) if found else "")
    if found and search.space.sides:
        found = replace(found, sides=found.reasoner.vocabulary)
    return Verification(
        False if found else None if stopped else True,
        stopped,
        [replace(found, synthesised=True)] if found else (),
        search.scope(),
        complete=not (found or stopped),
        method="SAT" if search.encoded else "running it",
        space=search.space,
        reasoners=[sample.title for sample in search.samples],
    )


@dataclass(frozen=True, repr=False, kw_only=True)
class Agreement(Verdict):
    """How two reasoners compare on all casebases. Its `result` is true if they always agree, and
    None if a limit `stopped` the search.

    Each of these is a `Verification`: that they are `equivalent`; that the `first_extends` the
    second, by deciding all that the second does in the same way; and that the `second_extends` the
    first.
    """

    equivalent: Verification
    first_extends: Verification
    second_extends: Verification

    def __repr__(self) -> str:
        names = {True: "yes", False: "no", None: "unknown"}
        parts = ("equivalent", "first_extends", "second_extends")
        return f"<{', '.join(f'{name}: {names[getattr(self, name).holds]}' for name in parts)}>"

    @property
    def counterexample(self) -> Counterexample | None:
        """The smallest casebase and situation on which they differ, if there is one."""
        return self.equivalent.counterexample


@checking_types
def compare_all(
    features: int | Casebase | Mapping[str, object],
    model: object,
    against: object,
    timeout: float | None = None,
    **bounds: Any,
) -> Agreement:
    """Compare a `model` with the one that it is set `against`, on every casebase over so many
    `features`. The `bounds` are the other keywords of `verify_all`. What is not settled after
    `timeout` seconds is unknown."""
    search: Callable[..., Verification] = partial(verify_all, features, **bounds)
    with time_limit(timeout):
        first = second = same = search(model, "agrees", against=against)
        if same.holds is False:
            first = search(model, "extends", against=against)
            second = search(against, "extends", against=model)
    return Agreement(
        same.result, same.stopped, equivalent=same, first_extends=first, second_extends=second
    )
