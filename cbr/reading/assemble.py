"""The last step of every reader: building a checked casebase from its columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, compress
from typing import TypeVar

import numpy as np

from bcl.circuits.encoding import check_names, proposition
from bcl.circuits.function import Function
from bcl.errors import InputError, at, listing, suggestion
from bcl.options import option
from bcl.space.features import YES_NO
from bcl.space.numbers import as_printed, number
from bcl.space.vocabulary import Feature, Value, Vocabulary
from bcl.syntax.formula import Formula, conjunction
from bcl.syntax.text import as_formula
from cbr.reading.contents import Contents, Origin
from cbr.reading.hierarchy import TOP, Hierarchy, NodeReason, parse_hierarchy
from cbr.reading.limits import check_size
from cbr.reading.outcomes import outcome_named, outcome_notes, resolve
from cbr.reading.protected import marks_protected
from cbr.reading.schema import Schema, text
from solvers.dominance.bitsets import Array
from solvers.dominance.sorting import ranked

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Column:
    """A column stored as its distinct `values`, which are sorted numbers or texts, and the `codes`
    that give each case's index among them."""

    values: Array | list[str]
    codes: Array
    order: Sequence[str] | None = None  # of its values, from least to most
    single: bool = False  # its numbers had 32 bits
    exact: bool = False  # its source lists its values, so letter case tells them apart

    @classmethod
    def of_texts(cls, cells: Sequence[str]) -> "Column":
        """Return the column of these `cells`, coded in order of appearance."""
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        return cls(list(index), np.fromiter(map(index.__getitem__, cells), int, len(cells)))

    @classmethod
    def of_numbers(cls, cells: Array) -> "Column":
        """Return the column of these `cells`, coded in ascending order."""
        low, high = (cells.min(), cells.max()) if len(cells) else (0, 0)
        if cells.dtype.kind == "f" or int(high) - int(low) > len(cells):
            return cls(*ranked(cells.astype(float, copy=False)))
        offsets = cells - low if low else cells  # small whole numbers need no sorting
        used = np.bincount(offsets) > 0
        codes = offsets if used.all() else (used.cumsum(dtype=np.int32) - 1).take(offsets)
        return cls((np.flatnonzero(used) + low).astype(float), codes)

    def texts(self) -> list[str]:
        """Return the distinct values as text."""
        own = self.values
        return own if isinstance(own, list) else [str(number(value)) for value in own]

    def spread(self, blank: Array) -> "Column":
        """Return the column with a placeholder row inserted wherever `blank` is set."""
        codes = np.zeros(len(blank), self.codes.dtype)
        codes[~blank] = self.codes
        return replace(self, codes=codes)

    def renamed(self, texts: Sequence[str]) -> "Column":
        """Return the column with these `texts` for its values. Equal ones become one value."""
        merged = Column.of_texts(texts)
        return Column(merged.values, merged.codes.astype(np.int32).take(self.codes))

    def by_frequency(self) -> list[int]:
        """Return the codes from the commonest to the rarest, with ties in alphabetical order."""
        counts, texts = np.bincount(self.codes, minlength=len(self.values)), self.texts()
        return sorted(range(len(texts)), key=lambda code: (-counts[code], texts[code]))


@dataclass
class Cases:
    """The columns that a reader found, with a row for each case that it kept. `positions` gives
    each row's place in the input."""

    origin: Origin
    positions: Array
    outcomes: Column  # "" where none is given
    columns: dict[str, Column] = field(default_factory=dict)
    facts: Sequence[Collection[object]] | None = None
    reasons: dict[int, dict[str, str | None]] = field(default_factory=dict)  # None for a bare name
    notes: list[str] = field(default_factory=list)
    blanks: dict[str, Array] = field(default_factory=dict)  # by column; those cells mean nothing
    findings: dict[str, Array] = field(default_factory=dict)  # 1, 0, or -1 if unknown
    node_reasons: dict[int, dict[str, list[str]]] = field(default_factory=dict)
    overrules: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by id

    def place(self, row: int) -> str:
        """Return where a `row` is in the source, for a message."""
        return self.origin.place(int(self.positions[row]))

    def first(self, column: Column, code: int) -> str:
        """Return the place of the first case that has this `code` in a `column`."""
        return self.place(int((column.codes == code).argmax()))


def _inferred(name: str, column: Column) -> Feature:
    """Return the feature for a `column` that nobody declared, judging its kind by its values."""
    if len(column.values) <= 24 and all(v.casefold() in YES_NO for v in column.texts()):
        return Feature(name)
    if column.order:
        return Feature(name, "ordered", None, tuple(column.order))
    return Feature(name, "category" if isinstance(column.values, list) else "numeric")


def each(read: Callable[[str], float], column: Column, cases: Cases, what: str = "") -> Array:
    """Return what `read` makes of each distinct text. An error names the first case with it."""
    found: list[float] = []
    try:
        for value in column.texts():
            found.append(read(value))
    except InputError as error:
        raise InputError(f"{cases.first(column, len(found))}{what}: {error}") from None
    return np.array(found, float)


def _each_fact(
    read: Callable[[object], _Read], cases: Cases, facts: Collection[object] = ()
) -> dict[object, _Read]:
    """Return what `read` makes of each of the `facts`, or of all. An error names its case."""
    try:
        return {fact: read(fact) for fact in facts or set[object]().union(*cases.facts or ())}
    except (InputError, TypeError):
        for row, listed in enumerate(cases.facts or ()):
            with at(cases.place(row)):
                for fact in sorted(listed, key=str):
                    read(fact)
        raise


def _numbers(feature: Feature, column: Column, cases: Cases) -> Array:
    if isinstance(column.values, list):
        return each(feature.number, column, cases, f", {feature.name!r}")
    return as_printed(column.values) if feature.single else column.values


def _features(schema: Schema, cases: Cases, facts: Collection[str]) -> list[Feature]:
    """Return the declared features and the inferred ones, each with the values that it takes."""
    features = dict(schema.features)
    if not schema.lists_factors:
        features |= {name: Feature(name) for name in sorted(facts) if name not in features}
    for name, column in cases.columns.items():
        feature = features.get(name) or _inferred(name, column)
        if feature.kind == "numeric":
            feature = replace(feature, single=True) if column.single else feature
            numbers = _numbers(feature, column, cases)
            if feature.domain and (outside := np.flatnonzero(feature.outside(numbers))).size:
                with at(cases.first(column, outside[0])):
                    feature.rank(numbers[outside[0]])
            if len(numbers) and feature.seen is None:
                whole = not (numbers[:64] % 1).any() and not (numbers % 1).any()
                feature = replace(feature, seen=(numbers.min(), numbers.max(), whole))
            feature = feature.with_values(numbers)
        elif feature.kind == "category" and (not feature.values or name == schema.open_category):
            known = {value.casefold() for value in feature.values}
            rarest_first = map(column.texts().__getitem__, reversed(column.by_frequency()))
            texts = (v for v in rarest_first if v.casefold() not in known)
            new = {(v.casefold(), v if column.exact else ""): v for v in texts if v}
            feature = replace(feature, values=(*feature.values, *(new[k] for k in sorted(new))))
        if schema.protected != () and marks_protected(name, column.values):
            before = feature.learned_from and replace(feature.learned_from, protected=True)
            feature = replace(feature, protected=True, learned_from=before)
        features[name] = feature
    check_size(len(cases.positions), len(features))
    return list(features.values())


def _is_value(feature: Feature, text: str) -> bool:
    try:
        feature.rank(text)
    except InputError:
        return False
    return True


def _blank_unseen(vocabulary: Vocabulary, cases: Cases) -> None:
    """Make a blank of each value that is new to a category whose order was learned."""
    for name, column in cases.columns.items():
        feature = vocabulary[vocabulary.index(name)]
        if not feature.learned_from or feature.given_kind != "category":
            continue
        texts = column.texts()
        seen = np.array([_is_value(feature, text) for text in texts], bool)
        if not seen.all():
            cases.columns[name] = column.renamed(np.where(seen, texts, feature.values[0]).tolist())
            cases.blanks[name] = cases.blanks.get(name, False) | ~seen[column.codes]
            cases.notes.append(
                f"No past case has the {name} {listing(map(repr, compress(texts, ~seen)))}, so it"
                " counts as a blank. If that is a slip in spelling, correct it."
            )


def _ranks(vocabulary: Vocabulary, cases: Cases, facts: Mapping[object, str]) -> Array:
    """Return each case's rank on each feature. `facts` gives the factor's name for each fact."""
    ranks = np.zeros((len(cases.positions), len(vocabulary)), vocabulary.dtype, order="F")
    for name, column in cases.columns.items():
        feature = vocabulary[index := vocabulary.index(name)]
        if feature.kind == "numeric":
            numbers = _numbers(feature, column, cases)
            same = numbers is feature.values
            known = np.arange(len(numbers)) if same else np.searchsorted(feature.values, numbers)
            rank = feature.ranks_at(2 * known + 1)
        else:
            rank = each(feature.rank, column, cases)
        if len(rank):
            rank.astype(ranks.dtype).take(column.codes, out=ranks[:, index], mode="clip")
    if cases.facts is not None:
        indices = _each_fact(lambda fact: vocabulary.factor(facts[fact]), cases, facts)
        rows = np.repeat(np.arange(len(ranks)), np.fromiter(map(len, cases.facts), int))
        flat = map(indices.__getitem__, chain.from_iterable(cases.facts))
        ranks[rows, np.fromiter(flat, int, len(rows))] = 1
    return ranks


def _blanks(vocabulary: Vocabulary, cases: Cases, ranks: Array) -> Array:
    blanks = np.zeros(ranks.shape, bool, order="F")
    for name, flags in cases.blanks.items():
        blanks[:, (index := vocabulary.index(name))] = flags
        if vocabulary[index].kind == "factor":
            ranks[flags, index] = 0
    return blanks


def _node_reasons(
    casebase: Contents, hierarchy: Hierarchy, cases: Cases, row: int
) -> dict[str, NodeReason]:
    """Return the reasons that the case in a `row` gives at the nodes of a `hierarchy`, or refuse
    one that it cannot have."""
    vocabulary, reasons = casebase.vocabulary, {}
    values = {name: int(column[row]) for name, column in cases.findings.items()}
    true = {*vocabulary.at(casebase.ranks[row]).facts, *(n for n in values if values[n] == 1)}
    values[TOP] = int(casebase.outcomes[row])
    for node, children in cases.node_reasons[row].items():
        with at(f"{cases.place(row)}: the reason at {node!r}"):
            if node not in hierarchy.links:
                raise InputError(
                    f"the hierarchy has no such node. {suggestion(node, hierarchy.links)}"
                )
            if values.get(node, -1) < 0:
                raise InputError("the case does not say how that was decided. Record it.")
            reasons[node] = NodeReason(values[node], tuple(dict.fromkeys(children)))
            hierarchy.check_reason(node, reasons[node], true, vocabulary)
    return reasons


def _with_hierarchy(casebase: Contents, given: object, cases: Cases) -> Contents:
    """Add the `given` hierarchy. A leaf with no side takes the one that its links give it."""
    hierarchy = parse_hierarchy(given)
    if unknown := cases.findings.keys() - set(hierarchy.findings):
        name = min(unknown)
        place = cases.place(int((cases.findings[name] >= 0).argmax()))
        hint = suggestion(name, hierarchy.findings)
        raise InputError(f"{place}: {name!r} is not a finding of the hierarchy. {hint}")
    findings = np.full((len(cases.positions), len(hierarchy.findings)), -1, np.int8)
    for column, name in enumerate(hierarchy.findings):
        findings[:, column] = cases.findings.get(name, -1)
    casebase = replace(casebase, hierarchy=hierarchy, findings=findings)
    with at("hierarchy"):
        hierarchy.check(casebase.vocabulary)
    if not casebase.ordered:
        raise InputError("a hierarchy counts towards the last outcome. List them under `outcomes`.")
    reasons = {
        int(cases.positions[row]): _node_reasons(casebase, hierarchy, cases, row)
        for row in cases.node_reasons
    }
    casebase = replace(casebase, origin=replace(casebase.origin, node_reasons=reasons))
    if hierarchy.implied:
        return casebase
    sides, own = hierarchy.sides(), casebase.vocabulary
    features = (replace(f, side=sides.get(f.name)) if f.side is None else f for f in own)
    marked = tuple(name for name in casebase.marked if name not in hierarchy.ways())
    return replace(
        casebase, vocabulary=own.with_features(features), model="hierarchy", marked=marked
    )


def _reason(given: Mapping[str, str | None], casebase: Contents, row: int) -> dict[str, Value]:
    """Return the reason `given` for the case in a `row`, or refuse one that it cannot have."""
    vocabulary, x = casebase.vocabulary, int(casebase.outcomes[row])
    reason: dict[str, Value] = {}
    if vocabulary.graded:
        remedy = f"Remove it, or split with {option('positive')}."
        raise InputError(f"a graded outcome takes no reason. {remedy}")
    for name, value in given.items():
        if name not in vocabulary and (schema := casebase.origin.schema) and schema.reason_column:
            raise InputError(
                f"the reason {name!r} is not a feature. {suggestion(name, vocabulary.names)} "
                f"If that column is free text, add {option('ignore', schema.reason_column)}."
            )
        index = vocabulary.index(name)
        feature, own = vocabulary[index], int(casebase.ranks[row, index])
        if casebase.blanks is not None and casebase.blanks[row, index]:
            raise InputError(f"{name!r} is blank, so it cannot be a reason. Give its value.")
        rank = own if value is None else feature.rank(value)
        if feature.kind == "category":
            raise InputError(
                f"{name!r} has no order, so it cannot be a reason. Make it a dimension."
            )
        if feature.kind == "factor" and not (own and rank):
            raise InputError(
                f"the reason {name!r} is not among the case's facts. Add or remove it."
            )
        if feature.kind == "factor" and feature.side == 1 - x:
            raise InputError(
                f"the reason {name!r} favours {vocabulary.outcomes[1 - x]}, but the case went to "
                f"{vocabulary.outcomes[x]}. A reason holds only factors for the winner."
            )
        if rank != own and feature.side is not None and (rank > own) == (feature.side == x):
            raise InputError(
                f"the reason's {name} = {value} favours the winner more than the case's own "
                f"{feature.value(own)}. Name that value or a weaker one."
            )
        reason[feature.name] = feature.value(rank)
    return reason


def _check_constraints(casebase: Contents, cases: Cases) -> None:
    """Refuse constraints that contradict each other, and any case that breaks one."""
    if not casebase.constraints:
        return
    model = Function(casebase.vocabulary, lambda _: (), conjunction(casebase.constraints))
    literals = []
    for constraint in casebase.constraints:
        with at(f"constraint {constraint}"):
            check_names(constraint, casebase.vocabulary)
            literals.append(proposition(constraint, model.state))
    if model.find() is None:
        raise InputError("the constraints contradict each other. Remove or correct one.")
    for constraint, met in zip(casebase.constraints, model.evaluate(literals, casebase.ranks)):
        if casebase.blanks is not None:
            met |= casebase.blanks[:, casebase.vocabulary.indices(constraint.names())].any(axis=1)
        if not met.all():
            with at(cases.place(int(met.argmin()))):
                raise InputError(f"it breaks the constraint {constraint}. Correct one of them.")


def _known_numbers(
    constraints: Sequence[Formula], cases: Cases, vocabulary: Vocabulary
) -> Vocabulary:
    """Return the `vocabulary` with the numbers in constraints and reasons as known values."""
    known = conjunction(constraints).thresholds()
    numeric = {feature.name for feature in vocabulary if feature.kind == "numeric"}
    for row, reason in cases.reasons.items():
        for name, value in reason.items():
            if value is not None and name in numeric:
                with at(f"{cases.place(row)}, reason"):
                    known.setdefault(name, []).append(number(value))
    return vocabulary.with_values(known)


def _with_side(feature: Feature, schema: Schema, outcomes: Sequence[str]) -> Feature:
    """Return a `feature` with the side that the `schema` says it favours, if it says so."""
    if feature.name not in schema.favours:
        return feature
    with at(f"factor {feature.name!r}"):
        grade = outcome_named(schema.favours[feature.name], outcomes)
        if 0 < grade < len(outcomes) - 1:
            raise InputError("a factor favours the lowest grade or the highest. Name one.")
    side = int(grade > 0)
    return feature.directed(side) if feature.name in schema.learned else replace(feature, side=side)


def _check_groups_and_tiers(schema: Schema, cases: Cases, vocabulary: Vocabulary) -> None:
    if schema.within is not None and schema.within not in vocabulary:
        hint = suggestion(schema.within, vocabulary.names)
        raise InputError(f"cannot group within {schema.within!r}, which is no feature. {hint}")
    if schema.within in cases.blanks:
        raise InputError(
            f"{cases.place(int(cases.blanks[schema.within].argmax()))}: {schema.within!r} is blank,"
            f" so the case is in no group. Add {option('missing', 'drop')}."
        )
    for name in chain(*schema.tiers):
        if name not in vocabulary.names:
            hint = suggestion(name, vocabulary.names)
            if name in (*schema.ignore, *(schema.protected or ()), *schema.by):
                hint = "It is left out of the comparison, so take it out of the tiers too."
            raise InputError(f"tiers: {name!r} is not a feature. {hint}")


def _default_model(schema: Schema, cases: Cases, vocabulary: Vocabulary) -> str:
    """Return the name of the reasoner that the input calls for."""
    if vocabulary.graded:
        return "result"
    if schema.tiers:
        return "preferences"
    listed = schema.lists_factors or cases.facts is not None or schema.default is not None
    directed = schema.favours or any(feature.side is not None for feature in vocabulary)
    return "aacbr" if listed and not (directed or schema.within) else "reason"


def assemble(schema: Schema, cases: Cases) -> Contents:
    """Return a casebase's contents, from columns of `cases` and what the `schema` declares."""
    order = cases.outcomes.by_frequency()
    labels = list(map(cases.outcomes.texts().__getitem__, order))
    outcomes, ordered, codes = resolve(
        schema, labels, lambda at: cases.first(cases.outcomes, order[at])
    )
    by_code = np.array(codes, np.min_scalar_type(-1 - len(outcomes)))[np.argsort(order)]
    if schema.tolerance and len(outcomes) == 2:
        raise InputError("a tolerance is for amounts, and there are two outcomes. Leave it out.")
    facts = _each_fact(partial(text, what="a fact"), cases)
    features = _features(schema, cases, set(facts.values()))
    if (directed := [f.name for f in features if f.side is not None]) and not ordered:
        raise InputError(
            f"the direction of {directed[0]!r} is towards the second outcome, but {outcomes[0]!r} "
            f"and {outcomes[1]!r} have no order. Add `outcomes: [{outcomes[0]}, {outcomes[1]}]`, "
            "or the reverse."
        )
    features = [_with_side(feature, schema, outcomes) for feature in features]
    constraints = []
    for written in schema.constraints:
        with at(f"constraint {written!r}"):
            constraints.append(as_formula(written))
    vocabulary = _known_numbers(constraints, cases, Vocabulary(features, outcomes, schema.aside))
    _check_groups_and_tiers(schema, cases, vocabulary)
    with at("default"):
        default = None if schema.default is None else outcome_named(schema.default, outcomes)
    reasons: dict[int, dict[str, Value]] = {}
    if schema.unseen_as_blank:
        _blank_unseen(vocabulary, cases)
    ranks = _ranks(vocabulary, cases, facts)
    # A feature that the user has named anywhere is a merit, even if its name looks protected.
    merits = {*schema.features, schema.within, *conjunction(constraints).names()}
    merits.update(*schema.tiers, *cases.reasons.values())
    casebase = Contents(
        vocabulary,
        ranks,
        by_code.take(cases.outcomes.codes),
        cases.positions,
        replace(cases.origin, reasons=reasons, schema=schema),
        default,
        ordered,
        _default_model(schema, cases, vocabulary),
        tuple(constraints),
        schema.within,
        (*cases.notes, *outcome_notes(schema, labels, outcomes, codes)),
        blanks=_blanks(vocabulary, cases, ranks) if cases.blanks else None,
        protected=schema.protected or (),
        by=schema.by,
        tiers=schema.tiers,
        marked=tuple(f.name for f in vocabulary if f.protected and f.name not in merits),
    )
    if schema.hierarchy is not None:
        casebase = _with_hierarchy(casebase, schema.hierarchy, cases)
    elif cases.findings:
        raise InputError("its cases have findings, but it has no `hierarchy`. Add one.")
    elif cases.node_reasons:
        raise InputError(
            "`reasons` are for the nodes of a `hierarchy`. Add one, or write `reason`."
        )
    for row, given in cases.reasons.items():
        if casebase.outcomes[row] >= 0:
            with at(cases.place(row)):
                reasons[int(cases.positions[row])] = _reason(given, casebase, row)
    _check_constraints(casebase, cases)
    if schema.courts is not None:
        from cbr.reading.courts import with_courts  # which compiles the forms of dates

        casebase = replace(casebase, overrules=cases.overrules)
        return with_courts(casebase, schema.courts, schema.reference is not None)
    if cases.overrules:
        raise InputError("its cases overrule others, but it has no `courts`. Add them.")
    return casebase
