import pytest
import z3

import proofs
from proofs.checking import Failed, prove


@pytest.mark.parametrize("result", proofs.results(), ids=lambda result: result.name)
def test_each_result_checks(result):
    assert result.statement
    result.check()


def test_a_proof_cannot_pass_vacuously():
    p, q = z3.Bools("p q")
    prove([p], z3.Or(p, q), false_variant=q)
    for hypotheses, claim, variant, why in [
        ([p, z3.Not(p)], q, q, "satisfiable"),
        ([p], q, q, "follows"),
        ([p], p, z3.Or(p, q), "false variant"),
    ]:
        with pytest.raises(Failed, match=why):
            prove(hypotheses, claim, false_variant=variant)
