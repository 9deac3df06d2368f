import pickle
import random
from functools import reduce
from operator import and_

import pytest
import sympy

import bcl
from bcl.syntax.formula import MAX_DEPTH
from tests.reference.casebases import seeds
from tests.reference.logic import random_formula

AWKWARD = [
    "p",
    "t",
    "true",
    "Imp",
    "two words",
    'a"b',
    "<script>",
    "Čyras",
    "x_1 & y",
    "a\\b",
    "1",
    "a\nb",
    "",
]
p, q, r = bcl.atoms("p q r")


def test_print_then_parse_is_the_identity():
    for seed in seeds(500):
        rng = random.Random(seed)
        names = rng.sample(AWKWARD, 3)
        term = bcl.atom(names[0]) & ~bcl.compare(
            names[1], rng.choice(["=", "<", ">="]), rng.choice([-1.5, 3, 1e-9, "x y", "7"])
        )
        extra = [
            bcl.cn(names[:1]),
            bcl.cn([], names),
            bcl.notion("wCXp", term, "?"),
            bcl.bias(names, 0),
            bcl.box(names, term),
        ]
        formula = random_formula(rng, names, 4) >> rng.choice(extra)
        assert bcl.parse(repr(formula)) is formula
        assert bcl.parse(formula.unicode()) is formula
        assert pickle.loads(pickle.dumps(formula)) is formula


def test_precedence():
    assert bcl.parse("~p & q | r -> p -> q <-> r") is (((~p & q) | r) >> (p >> q)).iff(r)
    assert bcl.parse("[q,p]<>p & q") is bcl.box(["p", "q"], bcl.diamond([], p)) & q
    assert bcl.parse("⟨∅⟩¬p ∧ t(won)", ["lost", "won"]) is bcl.diamond([], ~p) & bcl.t(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p & & q", "column 5"),
        ("(p | q", "column 7: the formula ends too soon"),
        ("p &\n$", "line 2, column 1"),
        ("Pimp(p, 1)", "Did you mean 'PImp'"),
        ("AXp(p | q, 1)", "conjunction of literals"),
        ("t(2)", "not an outcome"),
        ("~" * (MAX_DEPTH + 1) + "p", "nested more than"),
        ("p -> " * 100_000 + "p", "nested more than"),
    ],
    ids=lambda value: value[:12],
)
def test_errors(text, message):
    with pytest.raises(bcl.InputError, match=message):
        bcl.parse(text)


def test_a_digit_that_could_be_either_outcome_is_refused():
    with pytest.raises(bcl.InputError, match="ambiguous"):
        bcl.parse("t(1)", ["1", "2"])
    assert bcl.parse('t("1")', ["1", "2"]) is bcl.t(0)


def test_the_deepest_formula_allowed_is_decided():
    for step in ("<p>", "~", "p -> "):
        formula = bcl.parse(step * MAX_DEPTH + "t(1)")
        assert bcl.parse(repr(formula)) is formula
        assert bcl.satisfiable(formula, ["p", "q"])
    assert bcl.satisfiable("[p]<q>" * (MAX_DEPTH // 2) + "t(1)")


def test_a_flat_conjunction_may_be_very_long():
    parts = [bcl.atom(f"p{at % 50}") for at in range(20_000)]
    formula = reduce(and_, parts)
    assert bcl.parse(repr(formula)) is formula
    assert bcl.valid(formula >> parts[7])


def test_formulas_are_immutable_and_have_no_truth_value():
    with pytest.raises(AttributeError):
        p.data = "q"
    with pytest.raises(TypeError):
        bool(p)


def test_latex_keeps_names_as_text():
    assert bcl.atom("x_1 & \\y%").latex() == r"\textit{x\_1 \& \textbackslash{}y\%}"
    assert (~p)._repr_latex_() == r"$\neg{}\textit{p}$"


def test_sympy_both_ways():
    a, b, c, n = sympy.symbols("a b c n")
    for expression in (
        a & ~b | c,
        a >> b,
        a ^ b ^ c,
        sympy.Equivalent(a, b, c),
        sympy.ITE(a, b, c),
        sympy.Nand(a, b),
        sympy.true,
    ):
        back = bcl.to_sympy(bcl.from_sympy(expression))
        assert not sympy.satisfiable(back ^ expression)
    assert bcl.from_sympy(sympy.Lt(3, n)) is bcl.parse("n > 3")
    mixed = bcl.parse("t(1) -> care = some")
    assert bcl.from_sympy(bcl.to_sympy(mixed)) is mixed
    with pytest.raises(bcl.InputError, match="not propositional"):
        bcl.to_sympy(bcl.box([], p))


def test_fuzzed_text_parses_or_gives_a_clear_error():
    pieces = [
        *"pq~&|()[]<>{},?\"'\\ \n∅⟨⟩=.-1e",
        "->",
        "<->",
        "t(",
        "cn(",
        "AXp(",
        "2Mon",
        "Bias(",
        ">=",
        "1e999",
        "\ud800",
    ]
    parsed = 0
    for seed in seeds(3000):
        rng = random.Random(seed)
        text = list(repr(random_formula(rng, "pq", 2)))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.randint(0, 1)] = [rng.choice(pieces)]
        try:
            formula = bcl.parse("".join(text))
        except bcl.InputError:
            continue
        parsed += 1
        assert bcl.parse(repr(formula)) is formula
    assert parsed
