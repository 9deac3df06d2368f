"""The search for a trained model's failures to respect precedent, to keep a fortiori, or to be free
of bias."""

from collections.abc import Iterable, Iterator

import numpy as np

from bcl.errors import InputError, listing
from bcl.options import option
from bcl.trained.classifier import TrainedModel
from cbr.definitions.language import Property
from cbr.definitions.properties import PROPERTIES, PropertyLike, as_property
from cbr.predictors.held import Held
from cbr.verification.predictors import pairs, violations
from cbr.verification.predictors.faults import NO_BIAS, Fault, fault
from cbr.verification.predictors.local_search import BEFORE_A_PROOF, PREDICTIONS
from cbr.verification.predictors.proof_caveats import (
    constant,
    constant_on_cases,
    doubted,
    left_out,
    misfed,
)
from solvers.dominance.bitsets import Array
from solvers.runtime.limits import Stopped

A_FORTIORI, RESPECTS_PRECEDENT = PROPERTIES["a-fortiori"], PROPERTIES["respects-precedent"]
QUESTIONS = RESPECTS_PRECEDENT, A_FORTIORI, NO_BIAS
_RUNNING = "running it from the cases outwards"
PLAINLY = "checking each of its trees or weights"


def as_question(given: PropertyLike) -> Property:
    """Return the property that is `given`, which may also be that there is no bias."""
    plain = given.lower().replace("_", "-").replace(" ", "-") if isinstance(given, str) else ""
    return NO_BIAS if plain in ("bias", "no-bias") else as_property(given)


def _ways(held: Held, property: Property, features: Iterable[str] | None) -> dict[int, int]:
    """Return the features to vary, each with its way as in `Classifier.against`."""
    vocabulary = held.vocabulary
    if property is NO_BIAS:
        names = held.protected if features is None else list(features)
        if not names:
            raise InputError(
                f"no column is protected. Name those to test, with {option('protected')}."
            )
        unread = {*held.protected, *held.given.by}.difference(vocabulary.names)
        return dict.fromkeys(vocabulary.indices(n for n in names if n not in unread), 0)
    indices = range(held.merits) if features is None else vocabulary.indices(features)
    if others := [vocabulary.names[index] for index in indices if index >= held.merits]:
        raise InputError(f"{others[0]!r} is no merit, so it has no direction. Ask about bias.")
    if held.casebase.within is not None:
        raise InputError(
            f"a fortiori needs one set of directions for all cases. Leave out {option('within')}."
        )
    if not indices:
        raise InputError("a fortiori needs a feature that is a merit. Name one.")
    return {index: 1 if vocabulary[index].side else -1 for index in indices}


def _flagged(held: Held, varied: Iterable[str]) -> list[str]:
    """Return the features whose blanks are searched: those that have blanks in the table or had
    them in training. So are the `varied` ones that come as dummies, since a value without a dummy
    of its own looks like a blank."""
    matched, blanks = held.matched, held.casebase.blanks
    dummies = {column.feature for column in matched.columns if column.blank == 0}
    wanted = {*matched.saw_blanks, *(dummies.intersection(varied) if not matched.why_not else ())}
    if blanks is not None:
        wanted.update(held.vocabulary.names[index] for index in np.flatnonzero(blanks.any(axis=0)))
    return [name for name in held.vocabulary.names if name in wanted and matched.takes_blank(name)]


class Search:
    """The search for a failure of a `property` of a `held` model, in some `features`. `method` is
    the one in use, and a proof covers the `scope`. `replayed` has each pair of rows of ranks that
    made a counterexample, with its view."""

    def __init__(self, held: Held, property: Property, features: Iterable[str] | None) -> None:
        self.held, self.property, self.method = held, property, _RUNNING
        self.replayed: list[tuple[Held, Array]] = []
        self._provable = held.matched.classifier is not None
        self._budget = BEFORE_A_PROOF if self._provable else PREDICTIONS
        if property is RESPECTS_PRECEDENT and features is not None:
            raise InputError("precedent binds on all features at once. Leave them out.")
        if features is not None:
            features = [features] if isinstance(features, str) else list(features)
        self._protected = held.protected if features is None else list(features)
        self._ways = {} if property is RESPECTS_PRECEDENT else _ways(held, property, features)
        self._varied = [held.vocabulary.names[index] for index in self._ways]
        self._flagged = _flagged(held, self._varied if property is NO_BIAS else ())
        self.scope = self._scope(features is None)

    def _scope(self, every: bool) -> str:
        """Return the words for the situations that a proof covers. `every` says that the user chose
        no features."""
        held = self.held
        if self.property is RESPECTS_PRECEDENT:
            parts = ["all situations that the precedents force, and do not conflict on"]
        else:
            varied = listing(self._protected if self.property is NO_BIAS else self._varied, 20)
            varied = "their merits" if self.property is A_FORTIORI and every else varied
            parts = [f"all pairs of situations that differ only in {varied}"]
            if set(held.read).isdisjoint(self._ways):
                parts.append("which the model is not given")
        if held.learned and self.property is not NO_BIAS:
            parts.append("by directions learned from the data")
        if held.casebase.constraints:
            parts.append("within the constraints")
        covered = [name for name in self._flagged if held.vocabulary.index(name) in held.read]
        if self.property is RESPECTS_PRECEDENT:
            covered = [name for name in covered if held.vocabulary.index(name) >= held.merits]
        return ", ".join([*parts, *left_out(held, covered)])

    def _views(self, proving: bool) -> Iterator[Held]:
        """Yield the model on complete situations, and then on those with blanks. A proof need not
        try blanks that the model does not read."""
        yield (held := self.held)
        read = set(held.read).intersection(held.vocabulary.indices(self._flagged))
        if read if proving else self._flagged and held.matched.predict is not None:
            yield held.with_flags(self._flagged)

    def _proving(self) -> None:
        """Move on from running the model to proving, or raise `Stopped` if it can only be run."""
        if not self._provable:
            raise Stopped(f"{self.held.title} can only be run, as {self.held.matched.why_not}")
        self.method = (
            "branch and bound" if isinstance(self.held.classifier, TrainedModel) else "SAT"
        )

    def _in(self, view: Held, ways: dict[int, int]) -> dict[int, int]:
        """Return the `ways` for a `view`. For bias, a blank is one more value of a column."""
        flags = [view.flags[index] for index in ways if index in view.flags]
        return ways | dict.fromkeys(flags, 0) if self.property is NO_BIAS else dict(ways)

    def widest(self) -> tuple[Held, dict[int, int]]:
        """Return the view that has every situation of the scope, and the ways to vary in it."""
        *_, view = self._views(False)
        return view, self._in(view, self._ways)

    def doubt(self) -> str:
        """Return why a proof may not be about the user's model, or else ""."""
        bias = self._protected if self.property is NO_BIAS else None
        return doubted(self.held, bias, self.property is not RESPECTS_PRECEDENT)

    def _pairs(self) -> Iterator[Fault]:
        """Yield a counterexample for each feature that goes against a fortiori, or shows bias."""
        left, views = dict(self._ways), self._views(True)
        if self._provable and all(v.classifier.plainly_keeps(self._in(v, left)) for v in views):
            self.method = PLAINLY
            return
        if self.property is NO_BIAS and set(self.held.read).isdisjoint(left):
            self.method = "following its columns"
            return

        def fresh(view: Held, found: Iterable[Array]) -> Iterator[Fault]:
            for pair in found:
                own = fault(view, self.property, pair)
                if changed := left.keys() & set(self.held.vocabulary.indices(own.changed)):
                    for index in changed:
                        del left[index]
                    self.replayed.append((view, pair))
                    yield own

        for view in self._views(False):
            yield from fresh(view, pairs.by_running(view, self._in(view, left), self._budget))
        self._proving()
        for view in self._views(True):
            yield from fresh(view, pairs.by_proof(view, self._in(view, left)))

    def _violations(self) -> Iterator[Fault]:
        """Yield situations in which the model violates precedent: real cases if there are any, or
        else those found by local search, or else by an exact search."""
        held, found = self.held, False
        for row in violations.defied_rows(held).tolist():
            found = True
            yield fault(held, self.property, held.casebase.ranks[row, None], row)
        for view in () if found else self._views(False):
            for point in () if found else violations.by_running(view, self._budget):
                found = True
                yield fault(view, self.property, point)
        if found:
            raise Stopped("only the counterexamples nearest to the real cases are listed")
        self._proving()
        for view in self._views(True):
            for point in () if found else violations.by_proof(view):
                found = True
                yield fault(view, self.property, point)
        if not len(violations.bound_rows(held)):  # any model might pass
            raise Stopped("no past decision is complete and free of conflict, so none can bind it")
        if len(rows := violations.unsettled_rows(held)):
            raise Stopped(
                f"the model goes against the decision of {listing(held.casebase.ids(rows), 3)},"
                " where blanks decide whether that binds it"
            )
        if held.disregarded:
            raise Stopped(f"with their {held.disregarded}, the precedents may force more")

    def counterexamples(self) -> Iterator[Fault]:
        """Yield counterexamples, those near real cases first. Raise `Stopped` unless it is proved
        that no other feature or landmark has one, and that such a proof means something."""
        if why := misfed(self.held):
            raise Stopped(why)
        found = False
        try:
            for own in self._violations() if self.property is RESPECTS_PRECEDENT else self._pairs():
                found = True
                yield own
        except Stopped as stop:
            if not found and (why := constant_on_cases(self.held)):
                raise Stopped(f"{stop}; and {why}") from None
            raise
        if not found and (why := self.doubt()):
            raise Stopped(why)
        if not found and (why := constant(self.held, self.method == PLAINLY)):
            raise Stopped(why)
