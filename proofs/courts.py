"""The law of each court stays consistent, on our own reading of courts and time.

The definition goes through the dates in order, and never undoes a status. So the final statuses
meet the two equations below, which is all that the proof uses. The law at an earlier date is the
final law of the cases up to that date, so nothing more is needed for it.
"""

import z3
from z3 import And, Exists, ForAll, Implies, Not, Or

import cbr
from proofs.checking import EXAMPLE, UNBOUNDED, prove, require, result

Case, Court = z3.DeclareSort("Case"), z3.DeclareSort("Court")
court, date = z3.Function("court", Case, Court), z3.Function("date", Case, z3.IntSort())
binds = z3.Function("binds", Court, Court, z3.BoolSort())
strict = z3.Function("strict", Court, z3.BoolSort())
conflict, names = (z3.Function(name, Case, Case, z3.BoolSort()) for name in ("conflict", "names"))
per_incuriam = z3.Function("per_incuriam", Case, z3.BoolSort())
a, b, other, first, second = z3.Consts("a b other first second", Case)
x, y, z, lower = z3.Consts("x y z lower", Court)


def _may_overrule(later: z3.ExprRef, earlier: z3.ExprRef) -> z3.BoolRef:
    own = And(court(later) == court(earlier), strict(court(later)))
    return And(binds(court(later), court(earlier)), Not(own))


def _overrules(later: z3.ExprRef, earlier: z3.ExprRef) -> z3.BoolRef:
    """Return that the `later` case overrules the `earlier` one, unless another already has."""
    against = Or(conflict(later, earlier), names(later, earlier))
    able = And(Not(per_incuriam(later)), date(earlier) < date(later), _may_overrule(later, earlier))
    return And(able, against)


def _good_before(case: z3.ExprRef, day: z3.ArithRef) -> z3.BoolRef:
    overruled = Exists(other, And(date(other) < day, _overrules(other, case)))
    return And(date(case) < day, Not(per_incuriam(case)), Not(overruled))


def _in_law(case: z3.ExprRef) -> z3.BoolRef:
    return And(_good_before(case, z3.Int("day")), binds(court(case), lower))


_HIGHER = And(binds(court(b), court(a)), Or(court(a) != court(b), strict(court(a))))
DEFINITION = [
    ForAll([a, b], conflict(a, b) == conflict(b, a)),
    ForAll(a, per_incuriam(a) == Exists(b, And(_good_before(b, date(a)), conflict(a, b), _HIGHER))),
]
# With no two direct superiors, the courts that bind a court form a chain.
TREE = ForAll([x, y, z], Implies(And(binds(x, z), binds(y, z)), Or(binds(x, y), binds(y, x))))
DISTINCT_DATES = ForAll([a, b], Implies(date(a) == date(b), a == b))
CONSISTENT = Implies(
    And(first != second, _in_law(first), _in_law(second)), Not(conflict(first, second))
)
_METHOD = "Z3, for any symmetric conflicts, where the courts that bind any one court form a chain"


@result("The law of a court stays consistent", _METHOD, UNBOUNDED)
def the_law_is_consistent() -> None:
    """If no court has two direct superiors and no two dates are equal, then no two cases in the law
    of any court at any date conflict. Neither condition can be dropped."""
    prove([*DEFINITION, TREE], CONSISTENT, needs=DISTINCT_DATES)
    prove([*DEFINITION, DISTINCT_DATES], CONSISTENT, needs=TREE)


def _consistent(courts: dict[str, object], *decisions: tuple[str, int]) -> bool:
    """Return whether the law for the court "low" is consistent, after two `decisions`, each with a
    court and a year, that give the same facts opposite outcomes."""
    cases = [
        {"facts": ["a"], "outcome": outcome, "court": name, "year": year}
        for outcome, (name, year) in zip("+-", decisions)
    ]
    casebase = cbr.Casebase.from_cases(
        cases, outcomes=["-", "+"], factors={"a": "+"}, courts=courts
    )
    return bool(cbr.fit(casebase.law("low")).check())


@result("The law with two direct superiors", "running it", EXAMPLE)
def two_superiors() -> None:
    """If two courts are above a third, and neither binds the other, a split between them is a
    conflict in the law of the third."""
    apart: dict[str, object] = {"left": {"above": "low"}, "right": {"above": "low"}}
    chain: dict[str, object] = {"left": {"above": "right"}, "right": {"above": "low"}}
    require(not _consistent(apart, ("left", 1901), ("right", 1902)), "the split is a conflict")
    require(_consistent(chain, ("left", 1901), ("right", 1902)), "a chain of courts settles it")


@result("The law with equal dates", "running it", EXAMPLE)
def equal_dates() -> None:
    """Two decisions of one court on one date can conflict, and both stay in its law."""
    require(not _consistent({"low": {}}, ("low", 1901), ("low", 1901)), "both stay in the law")
    require(_consistent({"low": {}}, ("low", 1901), ("low", 1902)), "a later one overrules")
