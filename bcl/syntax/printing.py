"""Formulas as ASCII, Unicode and LaTeX. The first two parse back to the same formula."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bcl.space.vocabulary import OPEN
from bcl.syntax.operators import NOTIONS, Op

if TYPE_CHECKING:
    from bcl.syntax.formula import Formula

WORD = r"[^\W\d]\w*"
KEYWORDS = frozenset(["true", "false", "True", "False", "Compl", "cn", "Bias", *NOTIONS])
_STRENGTH = {Op.IFF: 1, Op.IMPLIES: 2, Op.OR: 3, Op.AND: 4}
_TIGHTEST = 5
_is_word = re.compile(WORD).fullmatch

_LATEX_SPECIAL = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def latex_text(text: str) -> str:
    """Escape `text` for LaTeX. A control character is spelt out as in Python, such as \\x1b."""
    spelt = _CONTROL.sub(lambda c: " " if c[0] in "\t\n\r" else ascii(c[0])[1:-1], text)
    return spelt.translate(str.maketrans(_LATEX_SPECIAL))


def _outcome(x: int) -> str:
    return "?" if x == OPEN else str(x)


def _quoted(name: str) -> str:
    """Return a `name` as the parser reads it: bare if it is a plain word, and otherwise quoted."""
    plain = _is_word(name) and name not in KEYWORDS
    if plain:
        return name
    return _CONTROL.sub(lambda c: f"\\u{ord(c[0]):04x}", json.dumps(name, ensure_ascii=False))


@dataclass(frozen=True)
class Notation:
    """How formulas are spelt in one style of output."""

    symbols: Mapping[str, str]  # where they differ from ASCII
    name: Callable[[str], str] = _quoted
    keyword: Callable[[str], str] = str
    outcome: Callable[[int], str] = _outcome

    def _symbol(self, plain: str) -> str:
        return self.symbols.get(plain, plain)

    def _names(self, names: Iterable[str]) -> str:
        return ",".join(map(self.name, names)) or self.symbols.get("empty", "")

    def _set(self, names: tuple[str, ...]) -> str:
        if not names and "empty" in self.symbols:
            return self.symbols["empty"]
        return self._symbol("{") + self._names(names) + self._symbol("}")

    def _call(self, function: str, *arguments: str) -> str:
        return f"{self.keyword(function)}({', '.join(arguments)})"

    def show(self, formula: "Formula", needed: int = 0) -> str:
        """Return a `formula` as text, in brackets if its operator binds less tightly than
        `needed`."""
        op, data, args = formula.op, formula.data, formula.args
        if op in _STRENGTH:
            own = _STRENGTH[op]
            symbol = self._symbol({Op.IFF: "<->", Op.IMPLIES: "->", Op.OR: "|", Op.AND: "&"}[op])
            first = self.show(args[0], own + 1)
            rest = [self.show(arg, own + (op is not Op.IMPLIES)) for arg in args[1:]]
            text = f" {symbol} ".join([first, *rest])
            return f"({text})" if own < needed else text
        match op:
            case Op.TRUE | Op.FALSE:
                return self._symbol(op.name.lower())
            case Op.ATOM:
                return self.name(data)
            case Op.COMPARE:
                value = self.name(data[2]) if isinstance(data[2], str) else repr(data[2])
                text = f"{self.name(data[0])} {self._symbol(data[1])} {value}"
                return f"({text})" if needed > _TIGHTEST else text
            case Op.OUTCOME:
                return self._call("t", self.outcome(data))
            case Op.NOT:
                return self._symbol("~") + self.show(args[0], _TIGHTEST + 1)
            case Op.BOX | Op.DIAMOND:
                left, right = ("[", "]") if op is Op.BOX else ("(<", ">)")
                brackets = [self.symbols.get(side, side.strip("()")) for side in (left, right)]
                return self._names(data).join(brackets) + self.show(args[0], _TIGHTEST + 1)
            case Op.COMPL | Op.TWO_MON:
                return self.keyword("Compl" if op is Op.COMPL else "2Mon")
            case Op.CN:
                return self._call("cn", *(self._set(part) for part in data if part is not None))
            case Op.NOTION:
                return self._call(data[0], self.show(args[0]), self.outcome(data[1]))
            case Op.BIAS:
                return self._call("Bias", self._set(data[0]), self.outcome(data[1]))
        return self.show(data.written_out(), needed)


_PLAIN = ("~", "&", "|", "->", "<->", "(<", ">)", "empty", "true", "false", ">=", "<=")
_LATEX = r"\neg \land \lor \to \leftrightarrow \langle \rangle \emptyset \top \bot \geq \leq"

ASCII = Notation({})
UNICODE = Notation(dict(zip(_PLAIN, "¬∧∨→↔⟨⟩∅⊤⊥≥≤")))
LATEX = Notation(
    dict(zip(_PLAIN, (f"{command}{{}}" for command in _LATEX.split()))) | {"{": r"\{", "}": r"\}"},
    name=lambda name: rf"\textit{{{latex_text(name)}}}",
    keyword=lambda word: rf"\mathsf{{{word}}}",
)
