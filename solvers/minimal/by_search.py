"""Minimal sets of a predicate that a search decides, where it gives no reason for failing."""

from collections.abc import Callable, Sequence

from solvers.dominance.bitsets import members
from solvers.minimal.sets import Dual, MinimalSets


class Searched(MinimalSets):
    """The sets of elements that, when they are held fixed, leave a search nothing to find.

    `search(fixed)` returns None if it finds nothing, and otherwise the bitset of the elements that
    it had to change.
    """

    def __init__(self, size: int, search: Callable[[Sequence[int]], int | None]) -> None:
        super().__init__(size)
        self._search_with = search
        self._enough: list[int] = []
        self._changes: list[int] = []
        self.dual = Dual(self)

    def test(self, subset: int) -> tuple[bool, int]:
        for known in self._enough:
            if known & subset == known:
                return True, known
        for known in self._changes:
            if not known & subset:
                return False, known
        if (changed := self._search_with(members(subset))) is None:
            self._enough.append(subset)
            return True, subset
        self._changes.append(changed)
        return False, changed
