"""Recording every answer of the SAT solver with its evidence, and replaying without a solver."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from solvers.limits import check_time, setting
from solvers.sat import Clause, Glucose, backend

Transcript = list[dict[str, Any]]


class Rejected(Exception):
    """The evidence does not prove the answer."""


def dimacs(clauses: list[Clause]) -> str:
    variables = max(map(abs, chain.from_iterable(clauses)), default=0)
    lines = (" ".join(map(str, (*clause, 0))) for clause in clauses)
    return "\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""])


class _Recorder(Glucose):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript, self._clauses = transcript, list[Clause]()

    def add(self, clauses: list[Clause]) -> None:
        self._clauses += clauses
        super().add(clauses)

    def solve(self, assumptions: list[int]) -> bool:
        if super().solve(assumptions):
            signs = np.array(self.model(), int) > 0
            packed = base64.b64encode(np.packbits(signs).tobytes()).decode()
            self._transcript.append({"model": packed, "variables": len(signs)})
            return True
        # A second, fresh run gives a proof that stands alone, for any DRAT checker.
        clauses = [*self._clauses, *((literal,) for literal in self.core())]
        prover = Glucose(with_proof=True)
        prover.add(clauses)
        if prover.solve([]):
            raise AssertionError("the solver contradicts its own answer")
        proof = "\n".join([*prover.solver.get_proof(), "0", ""])
        self._transcript.append({"core": self.core(), "cnf": dimacs(clauses), "drat": proof})
        return False


class _Player:
    def __init__(self, answers: Iterator[dict[str, Any]]) -> None:
        self._answers, self._clauses = answers, list[Clause]()
        self._model: list[int] = []
        self._core: list[int] = []

    def add(self, clauses: list[Clause]) -> None:
        self._clauses += clauses

    def prefer(self, literals: list[int]) -> None:
        """Preferences steer a search, and there is none."""

    def solve(self, assumptions: list[int]) -> bool:
        from dratify import check_proof, parse_dimacs

        check_time()
        answer = next(self._answers, None)
        if answer is None:
            raise Rejected("the evidence ends before the question is settled")
        if "model" in answer:
            signs = np.unpackbits(np.frombuffer(base64.b64decode(answer["model"]), np.uint8))
            self._model = [
                v if sign else -v for v, sign in enumerate(signs[: answer["variables"]].tolist(), 1)
            ]
            true = set(self._model)
            if not true.issuperset(assumptions) or any(map(true.isdisjoint, self._clauses)):
                raise Rejected("a recorded model does not satisfy the clauses of this question")
            return True
        self._core = list(answer["core"])
        expected = dimacs([*self._clauses, *((literal,) for literal in self._core)])
        if not set(self._core) <= set(assumptions) or answer["cnf"] != expected:
            raise Rejected("a recorded CNF is not the one that this question gives")
        if not check_proof(parse_dimacs(expected), str(answer["drat"])).ok:
            raise Rejected("a DRAT proof does not check")
        return False

    def model(self) -> list[int]:
        return self._model

    def core(self) -> list[int]:
        return self._core


@contextmanager
def recording() -> Iterator[Transcript]:
    transcript: Transcript = []
    with setting(backend, lambda: _Recorder(transcript)):
        yield transcript


@contextmanager
def replaying(transcript: Transcript) -> Iterator[None]:
    """Sessions opened inside take their answers from the transcript, checking each one."""
    answers = iter(transcript)
    with setting(backend, lambda: _Player(answers)):
        yield
    if next(answers, None) is not None:
        raise Rejected("the evidence has answers that this question never asks for")
