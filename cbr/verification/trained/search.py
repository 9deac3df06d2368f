"""The three questions that are asked of a trained model."""

from collections.abc import Iterable, Iterator

from bcl.errors import InputError, listing
from bcl.trained.model import TrainedModel
from cbr.definitions.language import Property
from cbr.definitions.properties import PROPERTIES, PropertyLike, as_property
from cbr.reasoners.trained.model import Held
from cbr.verification.trained import defiance, pairs
from cbr.verification.trained.faults import NO_BIAS, Fault, fault
from cbr.verification.trained.outwards import BEFORE_A_PROOF, PREDICTIONS
from solvers.runtime.limits import Stopped

A_FORTIORI, RESPECTS_PRECEDENT = PROPERTIES["a-fortiori"], PROPERTIES["respects-precedent"]
QUESTIONS = RESPECTS_PRECEDENT, A_FORTIORI, NO_BIAS
_RUNNING = "running it from the cases outwards"


def as_question(given: PropertyLike) -> Property:
    """A property, which may be that there is no bias."""
    plain = given.lower().replace("_", "-").replace(" ", "-") if isinstance(given, str) else ""
    return NO_BIAS if plain in ("bias", "no-bias") else as_property(given)


def _ways(held: Held, property: Property, features: Iterable[str] | None) -> dict[int, int]:
    vocabulary = held.vocabulary
    if property is NO_BIAS:
        names = (
            held.protected
            if features is None
            else [features]
            if isinstance(features, str)
            else list(features)
        )
        if not names:
            raise InputError("no column is protected. Name those to test, with --protected.")
        unread = {*held.protected, *held.given.by}.difference(vocabulary.names)
        return dict.fromkeys(vocabulary.indices(n for n in names if n not in unread), 0)
    indices = range(held.merits) if features is None else vocabulary.indices(features)
    if others := [vocabulary.names[index] for index in indices if index >= held.merits]:
        raise InputError(f"{others[0]!r} is no merit, so it has no direction. Ask about bias.")
    if not indices:
        raise InputError("a fortiori needs a feature that is a merit. Name one.")
    return {index: 1 if vocabulary[index].side else -1 for index in indices}


class Search:
    """For a `property` of a `held` model, in some `features`. `method` is the one in use, and a
    proof covers the `scope`."""

    def __init__(self, held: Held, property: Property, features: Iterable[str] | None) -> None:
        self.held, self.property, self.method = held, property, _RUNNING
        self._provable = held.matched.classifier is not None
        self._budget = BEFORE_A_PROOF if self._provable else PREDICTIONS
        if property is RESPECTS_PRECEDENT:
            if features is not None:
                raise InputError("precedent binds on all features at once. Leave them out.")
            scope = "all situations that the precedents force, and do not conflict on"
        else:
            self._ways = _ways(held, property, features)
            names = [held.vocabulary.names[index] for index in self._ways]
            every = property is A_FORTIORI and features is None
            varied = "their merits" if every else listing(names, 20) or "protected columns"
            scope = f"all pairs of situations that differ only in {varied}"
        if held.casebase.constraints:
            scope += ", within the constraints"
        for name, values in held.matched.unknown_values.items():
            scope += f", with {name} other than {listing(values)}"
        blanks = held.matched.takes_missing or held.casebase.blanks is not None
        self.scope = scope + ", with no value missing" * blanks

    def _proving(self) -> None:
        if not self._provable:
            raise Stopped(f"{self.held.title} can only be run, as {self.held.matched.why_not}")
        self.method = (
            "branch and bound" if isinstance(self.held.classifier, TrainedModel) else "SAT"
        )

    def _pairs(self) -> Iterator[Fault]:
        held, left = self.held, dict(self._ways)
        if self._provable and held.classifier.plainly_keeps(left):
            self.method = "checking each of its trees or weights"
            return
        for index, pair in pairs.by_running(held, self._ways, self._budget):
            del left[index]
            yield fault(held, self.property, pair)
        self._proving()
        yield from (fault(held, self.property, pair) for pair in pairs.by_proof(held, left))

    def _defiance(self) -> Iterator[Fault]:
        held, found = self.held, False
        for row in defiance.defied_rows(held).tolist():
            found = True
            yield fault(held, self.property, held.casebase.ranks[row, None], row)
        for point in () if found else defiance.by_running(held, self._budget):
            found = True
            yield fault(held, self.property, point)
        if found:
            raise Stopped("only the counterexamples nearest to the real cases are listed")
        self._proving()
        yield from (fault(held, self.property, point) for point in defiance.by_proof(held))
        if not len(defiance.bound_rows(held)):  # any model might pass
            raise Stopped("no past decision is complete and free of conflict, so none can bind it")
        if held.disregarded:
            raise Stopped(f"with their {held.disregarded}, the precedents may force more")

    def counterexamples(self) -> Iterator[Fault]:
        """Those near real cases first. It raises `Stopped` unless it has proved that no feature,
        or no landmark, has one but those given."""
        return self._defiance() if self.property is RESPECTS_PRECEDENT else self._pairs()
