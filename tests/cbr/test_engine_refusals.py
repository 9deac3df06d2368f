"""Questions that the definitions, certificates and trained models refuse, each with its reason."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import bcl
import cbr
from bcl.options import on_command_line
from cbr.definitions.language import Property
from cbr.estimators import PrecedentClassifier

pytestmark = pytest.mark.usefixtures("folder")

Q = cbr.Question
TABLE = pd.DataFrame(
    {"k": [1, 2, 3, 4] * 3, "m": [5, 7, 9] * 4, "c": list("uv") * 6, "y": [0, 0, 1, 1] * 3}
)


def table(frame=TABLE, **keys):
    return cbr.Casebase.from_table(frame, outcome_column="y", **keys)


def tree(*names, **renamed):
    frame = TABLE[list(names)].assign(**{name: TABLE[own] for name, own in renamed.items()})
    return DecisionTreeClassifier().fit(frame, TABLE.y)


def held(model=None, **options):
    return cbr.hold(tree("k") if model is None else model, table(), **options)


def blank(**keys):
    return table(TABLE.assign(k=[None, *TABLE.k[1:]]), **keys)


def hierarchy(**changes):
    return replace(cbr.load("examples/hierarchy.yaml"), **changes)


def unrecorded():
    return hierarchy(findings=0 * hierarchy().findings - 1)


def version(number):
    cbr.write_certificate("c.json", cbr.certify(Q("sat", formula="p")) | {"version": number})
    return cbr.check_certificate("c.json")


class Answering:
    """A model that can only be run, and gives the same `answer` whatever it is asked."""

    def __init__(self, answer):
        self.answer, self.feature_names_in_ = answer, ["k"]

    def predict(self, rows):
        return self.answer


ASKED = {
    "format version is neither": lambda: version(3),
    "with cbr.certify": lambda: cbr.check_certificate("examples/hierarchy.yaml"),
    "takes no premises": lambda: cbr.certify(Q("holds", formula="true", premises=("p",)), table()),
    "'check' is unknown, or needs a casebase": lambda: cbr.certify(Q("check")),
    "Leave out `tolerance`": lambda: cbr.certify(
        Q("check"), table(TABLE.assign(y=range(10, 130, 10)), tolerance=5)
    ),
    "cautious form as the model": lambda: cbr.certify(Q("check", "aacbr", {"cautious": True})),
    "takes no options": lambda: cbr.certify(Q("sat", options={"a": 1}, formula="p")),
    "specificity belongs to AA-CBR": lambda: cbr.verify(
        cbr.fit(table()), lambda r, a, b: r.includes(a, b)
    ),
    "nearest cases belong to AA-CBR": lambda: cbr.verify(cbr.fit(table()), "nearest-cases"),
    "'fairness' is not a property": lambda: cbr.verify(cbr.fit(table()), "fairness"),
    "built-in names, or a function": lambda: Property(3),
    "Leave out `within`": lambda: cbr.fit(table(within="c")).definition.stronger(None, None),
    "cannot count in the hierarchy": lambda: cbr.fit(
        hierarchy().set_aside(hierarchy().vocabulary.names[:1])
    ).check(),
    "Record them, or use model='result'": lambda: cbr.certify(Q("check"), unrecorded()),
    "added case records no findings": lambda: cbr.certify(
        Q("verify", "hierarchy", property="cut"), hierarchy()
    ),
    "default=7 is not": lambda: PrecedentClassifier(default=7).fit(TABLE[["k"]], TABLE.y),
    "1 is not among the classes": lambda: PrecedentClassifier(classes=[0]).fit(
        TABLE[["k"]], TABLE.y
    ),
    "no numbers, categories or factors there": lambda: cbr.hold(
        tree(z="k"), table(TABLE.assign(z=None))
    ),
    "may be any of a b, a_b": lambda: cbr.hold(
        tree(A_B="k"), table(TABLE.assign(**{"a b": TABLE.k, "a_b": TABLE.m}))
    ),
    "which is read as a number": lambda: held(tree(k_1="y")),
    "the codes of 'c' lack v": lambda: held(tree(c="y"), codes={"c": {"u": 0}}),
    "a constraint names it": lambda: cbr.hold(tree("k"), blank(constraints=["k > 0"])).explain(
        {"k": None, "m": 5, "c": "u"}
    ),
    "gives no probability": lambda: held(lambda case: 1, predictions=np.linspace(0.1, 0.9, 12)),
    "one outcome for each case": lambda: held(Answering([0])),
    "a number as its score": lambda: held(lambda case: "high", cut=0.5),
    "a model that gives scores": lambda: held(bcl.classifier_from_formula("k > 2"), cut=0.5),
    "Answering does not. Leave the cut out": lambda: held(Answering([0]), cut=0.5),
    "needs a feature that is a merit": lambda: cbr.verify(held(), "a-fortiori", features=[]),
    "Name those to test, with `protected`": lambda: cbr.verify(held(), "bias"),
    "all features at once": lambda: cbr.verify(held(), "respects-precedent", features=["k"]),
}


@pytest.mark.parametrize("why", ASKED)
def test_a_bad_question_is_refused(why):
    with pytest.raises(cbr.InputError, match=re.escape(why)) as refusal:
        ASKED[why]()
    assert " --" not in str(refusal.value)


def test_the_command_line_is_told_its_flag():
    with on_command_line(), pytest.raises(cbr.InputError, match="or use --model result"):
        cbr.certify(Q("check"), unrecorded())
