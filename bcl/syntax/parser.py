"""The text syntax of BCL."""

import json
from collections.abc import Sequence
from functools import cache

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from bcl.errors import InputError, checking_types, suggestion
from bcl.space.vocabulary import Vocabulary
from bcl.syntax import formula as f
from bcl.syntax.formula import Formula
from bcl.syntax.operators import NOTIONS
from bcl.syntax.printing import WORD

_GRAMMAR = rf"""
?start: equivalence
?equivalence: implication | equivalence ("<->" | "↔") implication -> iff
?implication: disjunction | disjunction ("->" | "→") implication -> implies
?disjunction: conjunction | disjunction ("|" | "∨") conjunction -> either
?conjunction: unary | conjunction ("&" | "∧") unary -> both
?unary: ("~" | "¬") unary -> negation
    | "[" names "]" unary -> box
    | ("<" | "⟨") names (">" | "⟩") unary -> diamond
    | "(" equivalence ")"
    | ("true" | "True" | "⊤") -> true
    | ("false" | "False" | "⊥") -> false
    | "Compl" -> compl
    | "2Mon" -> two_mon
    | _T outcome ")" -> t
    | "cn" "(" set ["," set] ")" -> cn
    | "Bias" "(" set "," outcome ")" -> bias
    | notion_name "(" equivalence "," outcome ")" -> notion
    | name -> atom
    | name relation (name | number) -> comparison
!notion_name: {" | ".join(f'"{name}"' for name in NOTIONS)}
!relation: ">=" | "≥" | "<=" | "≤" | ">" | "<" | "=" | "==" | "!=" | "≠"
names: (name ("," name)* | "∅")?
?set: "{{" names "}}" | "∅" -> names
outcome: LABEL | STRING
name: WORD | STRING
number: NUMBER
_T.2: /t\s*\(/
LABEL: /[^\s()",]+/
NUMBER: /[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/
STRING: /"([^"\\]|\\.)*"/ | /'[^']*'/
WORD: /{WORD}/
%ignore /\s+/
"""

_SPELLINGS = {"≥": ">=", "≤": "<=", "==": "=", "≠": "!="}


def _text(token: Token) -> str:
    """Return the text of a `token`, without its quotes and escapes if it has any."""
    if token.type != "STRING":
        return str(token)
    try:
        return token[1:-1] if token[0] == "'" else str(json.loads(token, strict=False))
    except ValueError:
        raise InputError(f"{token} has a stray backslash. Write it twice.") from None


@v_args(inline=True)
class _Builder(Transformer[Token, Formula]):
    """Builds the formula during parsing, with a method for each rule of the grammar. No parse tree
    is made, so nothing recurses."""

    def __init__(self, outcomes: Sequence[str], ordered: bool) -> None:
        super().__init__()
        self._vocabulary, self._ordered = Vocabulary((), outcomes), ordered
        self._numbers = set(map(str, range(len(outcomes))))

    iff = staticmethod(Formula.iff)
    implies = staticmethod(Formula.__rshift__)
    either = staticmethod(Formula.__or__)
    both = staticmethod(Formula.__and__)
    negation = staticmethod(Formula.__invert__)
    box, diamond, t = staticmethod(f.box), staticmethod(f.diamond), staticmethod(f.t)
    cn, bias, notion = staticmethod(f.cn), staticmethod(f.bias), staticmethod(f.notion)
    atom, name = staticmethod(f.atom), staticmethod(_text)
    notion_name = relation = staticmethod(_text)
    true, false = staticmethod(lambda: f.TRUE), staticmethod(lambda: f.FALSE)
    compl, two_mon = staticmethod(lambda: f.COMPL), staticmethod(lambda: f.TWO_MON)
    names = staticmethod(lambda *names: names)
    number = staticmethod(lambda token: float(token))

    def comparison(self, name: str, relation: str, value: float | str) -> Formula:
        """Return the formula that compares a feature with a value, in any spelling of the
        relation."""
        relation = _SPELLINGS.get(relation, relation)
        if relation == "!=":
            return ~f.compare(name, "=", value)
        return f.compare(name, relation, value)

    def outcome(self, token: Token) -> int:
        """Return the number of the outcome that a `token` names, or refuse it if that is
        ambiguous."""
        x = self._vocabulary.outcome(_text(token))
        if token in self._numbers and x != int(token):
            raise InputError(
                f"t({token}) is ambiguous: the outcome named {token} is the logic's {x}. "
                f'Write t("{token}") for the name.'
            )
        if token in self._numbers and not self._ordered and token not in self._vocabulary.outcomes:
            raise InputError(
                f"the outcomes have no order, so t({token}) could be either. Name it, as in "
                f"t({self._vocabulary.outcomes[1]}), or declare `outcomes`."
            )
        return x


@cache
def _parser(outcomes: tuple[str, ...], ordered: bool) -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder(outcomes, ordered))


@checking_types
def parse(text: str, outcomes: Sequence[str] = ("0", "1"), ordered: bool = True) -> Formula:
    """Return the formula that is written in `text`.

    Given the names of the `outcomes`, t(plaintiff) may stand for t(1). If they are not `ordered`,
    an outcome must be given by its name.
    """
    try:
        formula: object = _parser(tuple(outcomes), ordered).parse(text)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        ended = token is not None and token.type == "$END"
        position = len(text.rstrip()) if ended else error.pos_in_stream or 0
        start = text.rfind("\n", 0, position) + 1
        line = f"line {text.count(chr(10), 0, position) + 1}, " if "\n" in text.strip() else ""
        before = text[max(start, position - 50) : position].replace("\t", " ")
        after = text[position : position + 30].partition("\n")[0]
        word = before.split()[-1] if before.strip() else ""
        if ended:
            cause = "the formula ends too soon. Complete it, and close every bracket."
        elif after.startswith("(") and word.isidentifier():
            cause = f"{word!r} is not built in. {suggestion(word, ['t', 'cn', 'Bias', *NOTIONS])}"
        else:
            cause = (
                f"did not expect {str(token or after[:1])!r}. Negate with ~, join with &, |, -> or"
                " <->, and quote names that are not plain words."
            )
        picture = f"  {before}{after}\n  {' ' * len(before)}^"
        raise InputError(f"{line}column {position - start + 1}: {cause}\n{picture}") from None
    assert isinstance(formula, Formula)
    return formula
