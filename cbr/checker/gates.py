"""The checker's own circuit, its clauses, and their refutation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from cbr.definitions.algebra import FALSE, TRUE

Clause = tuple[int, ...]
_RUN = 8  # operands of a shared piece; it is part of the format


class Rejected(Exception):
    """The evidence does not prove the answer."""


def require(condition: object, failure: str) -> None:
    """Raise `Rejected` with this `failure` unless the `condition` is true."""
    if not condition:
        raise Rejected(failure)


class Gates:
    """AND gates over literals, as in DIMACS. A gate comes after its operands."""

    def __init__(self) -> None:
        self.operands: list[Clause] = [(), ()]  # () marks an input
        self._known: dict[Clause, int] = {}
        self.sharing = False  # long ANDs of inputs are made from pieces, which others may share

    def input(self) -> int:
        """Add an input, and return its literal."""
        self.operands.append(())
        return len(self.operands) - 1

    def all(self, literals: Iterable[int]) -> int:
        """Return the literal for the conjunction of the `literals`."""
        parts = set(literals) - {TRUE}
        if FALSE in parts or any(-literal in parts for literal in parts):
            return FALSE
        if len(parts) < 2:
            return parts.pop() if parts else TRUE
        if self.sharing and len(parts) > _RUN and not any(self.operands[abs(x)] for x in parts):
            pieces = [(abs(x), x) for x in sorted(parts, key=abs)]
            while len(pieces) > 1:
                runs = groupby(pieces, lambda piece: piece[0] // _RUN)
                pieces = [(at, self.all([x for _, x in run])) for at, run in runs]
            return pieces[0][1]
        if (key := tuple(sorted(parts))) not in self._known:
            self._known[key] = len(self.operands)
            self.operands.append(key)
        return self._known[key]

    def values(self, roots: Sequence[int], inputs: Mapping[int, int], ones: int) -> list[int]:
        """Evaluate the `roots` on many assignments at once, with a bit of each integer for each."""
        value = [0, ones]
        for node, operands in enumerate(self.operands[2:], 2):
            value.append(ones if operands else inputs.get(node, 0))
            for x in operands:
                value[node] &= value[x] if x > 0 else ~value[-x]
        return [value[x] if x > 0 else ones & ~value[-x] for x in roots]

    def clauses(self, root: int) -> list[Clause]:
        """Return clauses that are satisfiable exactly when the `root` can be true (Plaisted and
        Greenbaum).

        Gates are numbered by their structure, so the order in which they were made is no part of
        the format.
        """
        needed, stack = set[int](), [root]
        while stack:
            if (literal := stack.pop()) not in needed:
                needed.add(literal)
                stack += [x if literal > 0 else -x for x in self.operands[abs(literal)]]
        depth, number = {TRUE: 0}, dict[int, int]()
        for node in sorted(set(map(abs, needed))):
            depth[node] = max((depth[abs(x)] + 1 for x in self.operands[node]), default=0)
        for _, level in groupby(sorted(depth, key=depth.__getitem__), depth.__getitem__):
            for node in sorted(level, key=lambda n: sorted(number[x] for x in self.operands[n])):
                number[node] = len(number) // 2 + 1
                number[-node] = -number[node]
        found: list[Clause] = [(TRUE,), (number[root],)]
        for literal in sorted(needed, key=number.__getitem__):
            own, operands = number[literal], [number[x] for x in self.operands[abs(literal)]]
            if literal > 0:
                found += [(-own, x) for x in operands]
            elif operands:
                found.append((-own, *(-x for x in operands)))
        return found


def check_drat(cnf: str, drat: str) -> None:
    """Reject a `drat` proof unless it refutes the `cnf`, with each step by unit propagation.

    Such a step is implied by the CNF, whatever has been deleted. A RAT step is not, and dratify
    accepts false ones after a deletion. The solver that writes our proofs makes none.
    """
    from dratify import check_proof, parse_dimacs

    require(isinstance(drat, str), "a DRAT proof is no text")
    result = check_proof(parse_dimacs(cnf), drat, check_rat=False, engine="python")
    require(result.ok, "a DRAT proof does not check")


def check_refutation(clauses: Iterable[Clause], proof: Mapping[str, str]) -> None:
    """Reject a `proof` unless its "cnf" is among the `clauses`, and its "drat" refutes that."""
    from dratify import parse_dimacs, to_dimacs

    stored, own = parse_dimacs(proof["cnf"]), set(map(frozenset, clauses))
    among = all(frozenset(map(to_dimacs, clause)) in own for clause in stored.clauses)
    require(among, "a stored CNF is not the one that this question gives")
    check_drat(proof["cnf"], proof["drat"])
