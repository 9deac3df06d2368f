"""Searching by running a reasoner that has no definition to encode."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from random import Random

import numpy as np

from bcl.space.vocabulary import Situation
from cbr.definitions.language import Property
from cbr.definitions.properties import own_cases
from cbr.reasoners.base import Reasoner
from cbr.verification.replay import Counterexample, Replay, replay
from solvers.runtime.limits import Stopped, progress

# Budgets count work, so that an answer does not depend on the machine. Each takes some seconds.
TRIALS = 140_000  # values of a property's parameters: two situations over 8 factors, and an outcome
WORK = 20_000_000  # trials × cases, for a function that reads every case
# Situations tried in a guided search: as the first; with each first; guesses.
_FIRSTS, _OTHERS = 300, 150

Trial = tuple[Sequence[Situation], Sequence[str]]


def _size(situations: Sequence[Situation]) -> int:
    return sum(len(situation.facts) for situation in situations)


def _neighbours(situation: Situation, rng: Random, most: int = 40) -> Iterator[Situation]:
    """Yield the `situation` with one feature changed: to a next value, or to a random one."""
    vocabulary, ranks = situation.vocabulary, situation.ranks
    for index in rng.sample(range(len(ranks)), min(len(ranks), most)):
        size, own = vocabulary[index].size, ranks[index]
        for rank in sorted({own - 1, own + 1, rng.randrange(size)} - {-1, own, size}):
            yield vocabulary.at([*ranks[:index], rank, *ranks[index + 1 :]])


def _between(first: Situation, second: Situation, rng: Random) -> list[Situation]:
    """Return three situations: the greatest ranks of the two, the least, and a random mix."""
    ranks = list(zip(first.ranks, second.ranks))
    return [first.vocabulary.at(map(pick, ranks)) for pick in (max, min, rng.choice)]


class Trials:
    """Values for a property's parameters on one reasoner, and any that it is set `against`."""

    def __init__(self, property: Property, reasoner: Reasoner, against: Reasoner | None) -> None:
        self.property, self.reasoner, self.against = property, reasoner, against
        self.world = Replay(reasoner, against=against)
        self.choices = list(product(reasoner.vocabulary.outcomes, repeat=len(property.outcomes)))
        cost = 1 if reasoner.speedups.in_bulk else max(1, len(reasoner.casebase))
        self.budget = max(1000, min(TRIALS, WORK // cost)) // len(self.choices)

    def every(self) -> Iterator[Trial]:
        """Return every trial, those with fewest factors first."""
        vocabulary = self.reasoner.vocabulary
        situations = map(vocabulary.at, product(*map(range, vocabulary.sizes)))
        self.world.expected = possible = list(filter(self.reasoner.admits, situations))
        size = {situation: _size([situation]) for situation in possible}
        tuples = product(possible, repeat=len(self.property.situations))
        return product(sorted(tuples, key=lambda t: sum(map(size.__getitem__, t))), self.choices)

    def stored(self) -> list[Situation]:
        """Return the distinct situations of the stored cases."""
        ranks = np.unique(self.reasoner.casebase.ranks, axis=0)
        return list(map(self.reasoner.vocabulary.at, ranks))

    def _border(self, rng: Random) -> list[Situation]:
        """Return situations next to one with another outcome, where a change is likeliest; then
        others.

        It walks from cases towards cases with other predictions, halving the distance.
        """
        world, vocabulary, admits = self.world, self.reasoner.vocabulary, self.reasoner.admits
        drawn = (vocabulary.at(map(rng.randrange, vocabulary.sizes.tolist())) for _ in range(100))
        stored = self.stored()
        pool = [*rng.sample(stored, min(len(stored), _FIRSTS)), *filter(admits, drawn)]
        world.expected, border = pool, []
        pairs = [(rng.choice(pool), rng.choice(pool)) for _ in range(_FIRSTS) if pool]
        while pairs := [
            (a, b) for a, b in pairs if world.predicted((), a) != world.predicted((), b)
        ]:
            middles = [_between(a, b, rng)[-1] for a, b in pairs]
            world.expected, halved = middles, []
            for (a, b), middle in zip(pairs, middles):
                if sum(x != y for x, y in zip(a.ranks, b.ranks)) == 1 or not admits(middle):
                    border += [a, b]
                else:
                    halved += [(a, middle), (middle, b)]
            pairs = [(a, b) for a, b in halved if a != b][: 2 * _FIRSTS]
        return list(dict.fromkeys([*border[: 2 * _FIRSTS // 3], *pool]))

    def guided(self) -> Iterator[Trial]:
        """Yield trials whose first situation is on the border between outcomes, and whose others
        lie around it."""
        rng, more = Random(0), len(self.property.situations) - 1
        pool = self._border(rng)
        for first in pool[: _FIRSTS if more else None]:
            near = list(_neighbours(first, rng))
            mixed = chain.from_iterable(_between(first, rng.choice(pool), rng) for _ in range(20))
            far = rng.sample(pool, min(len(pool), _OTHERS))
            around = filter(self.reasoner.admits, dict.fromkeys([first, *near, *mixed, *far]))
            self.world.expected = others = list(islice(around, _OTHERS))
            for second in others if more else [first]:
                rest = [second, *rng.choices(others, k=max(0, more - 1))]
                yield from product([[first, *rest][: more + 1]], self.choices)

    def shrunk(
        self, situations: Sequence[Situation], outcomes: Sequence[str]
    ) -> Sequence[Situation]:
        """Return the failing `situations` with no factor that can be dropped, and no value that can
        be made that of the first."""
        self.world.expected, before = (), None
        while before != situations:
            before = situations
            for index, feature in enumerate(self.reasoner.vocabulary):
                everyone = range(len(situations))
                for which in (everyone, *([at] for at in everyone)):
                    plain = 0 if feature.kind == "factor" else situations[0].ranks[index]
                    changed = [
                        s.changed([*s.ranks[:index], plain, *s.ranks[index + 1 :]])
                        if at in which
                        else s
                        for at, s in enumerate(situations)
                    ]
                    new = changed != list(situations) and all(map(self.reasoner.admits, changed))
                    if new and self.world.fails(self.property, changed, outcomes):
                        situations = changed
        return situations

    def confirmed(self, situations: Sequence[Situation], outcomes: Sequence[str]) -> Counterexample:
        """Return the counterexample at these values, replayed on a fresh reasoner."""
        property, reasoner = self.property, self.reasoner
        values = dict(zip(property.situations, situations)), dict(zip(property.outcomes, outcomes))
        against = self.against and self.against.on(self.against.casebase)
        if (found := replay(property, reasoner.on(reasoner.casebase), *values, against)) is None:
            raise Stopped(f"{reasoner.title} gives different answers to the same question")
        return found


def _includes(larger: Sequence[Situation], smaller: Sequence[Situation]) -> bool:
    pairs = zip(larger, smaller)
    return all(set(a.facts) >= set(b.facts) and a.values == b.values for a, b in pairs)


def by_running(
    property: Property, reasoner: Reasoner, against: Reasoner | None = None
) -> Iterator[Counterexample]:
    """Yield minimal counterexamples. Unless everything could be tried, end by raising `Stopped`."""
    trials, known = Trials(property, reasoner, against), list[Sequence[Situation]]()
    most = int(trials.budget ** (1 / max(1, len(property.situations))) + 1e-9)
    listable = reasoner.vocabulary.count() <= most
    why = reasoner.speedups.why_not_listed(most)
    if property.holds is own_cases:  # it says nothing of other situations
        trials.world.expected, why, listable = trials.stored(), None, True
        stored = sorted(([s] for s in trials.world.expected), key=_size)
        source: Iterator[Trial] = product(stored, trials.choices)
        why = None if reasoner.casebase.blanks is None else "some cases have blanks"
    else:
        budget = trials.budget * len(trials.choices)
        source = trials.every() if listable else islice(trials.guided(), budget)
    tried = 0
    for tried, (situations, outcomes) in enumerate(source, 1):
        if not tried % 256:
            progress("trying situations", tried / trials.budget)
        if trials.world.fails(property, situations, outcomes):
            situations = situations if listable else trials.shrunk(situations, outcomes)
            if not any(_includes(situations, other) for other in known):
                known.append(situations)
                yield trials.confirmed(situations, outcomes)
    if why is not None:
        raise Stopped(f"{reasoner.title} can only be run, and {why}; {tried:,} trials were made")
