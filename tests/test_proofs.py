import pytest
import z3

import proofs
from proofs.checking import Failed, prove
from proofs.table import table


@pytest.mark.parametrize("result", proofs.results(), ids=lambda result: result.name)
def test_each_result_checks(result):
    assert result.statement
    result.check()


def test_the_table_of_properties():
    lines = table(2)
    rows = {cells[0]: cells[1:] for line in lines if (cells := line.strip("| ").split(" | "))[1:]}
    found = dict(zip(rows["`--model`"], rows["preferences"]))
    assert len(found) == 10 and (found["cut"], found["own-cases"]) == ("✗ 1, 2", "✓ 2")
    assert rows["cautious-preferences"][:5] == [*["✓ 2"] * 4, "✗ 0, 0"]
    assert rows["reason"][5] == "n/a" and any("a before b" in line for line in lines)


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
