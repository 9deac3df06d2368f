"""The standing of decisions, worked out again by going through the dates as the definition does."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from bcl.json_objects import Json
from bcl.space.numbers import Array
from cbr.checker.form import are_names, require_keys
from cbr.checker.gates import require
from cbr.checker.settings import check_reasons, check_settings
from cbr.checker.subject import numbers, stored_cases
from cbr.definitions.built_in import PRECEDENT, findings, precedents
from cbr.definitions.cases import Cases, Opposed
from solvers.runtime.limits import check_time

_KEYS = ("casebase", "rule", "settings", "above", "strict", "decided_by", "dates", "named")
_CLAIMS = ("court", "until", "overruled", "per_incuriam")
_OF_A_HIERARCHY = ("hierarchy", "findings", "node_reasons")
_AFTER_ALL = 10**8  # dates are written like 19820601


def _bound_by(above: Mapping[str, Sequence[str]]) -> Array:
    """Return a matrix that says of two courts whether the first binds the second."""
    names = list(above)
    binds = np.eye(len(names), dtype=bool)
    for court, name in enumerate(names):
        require(are_names(above[name]), "its courts are malformed")
        waiting = list(above[name])
        while waiting:
            lower = names.index(waiting.pop())
            require(lower != court, "its courts form a cycle")
            if not binds[court, lower]:
                binds[court, lower] = True
                waiting += above[names[lower]]
    return binds


def _clashes(cases: Cases, settings: Json) -> Iterator[Opposed]:
    """Yield the clashes at each node of a hierarchy that is left to precedent, row by row."""
    require(cases.blanks is None, "a hierarchy takes no blanks")
    vocabulary, rows = cases.algebra.vocabulary, np.arange(len(cases.ranks))
    own = findings(vocabulary, settings)
    for node in (node for node in own.nodes if not node.rule):
        lower, upper = node.opposed(*own.record.anchors(node))
        yield rows, lower, rows, upper


def _findings(settings: Json, rows: Sequence[int]) -> list[object]:
    """Return the hierarchy in these `settings`, and the findings and reasons of these `rows`."""
    size, places = len(settings["hierarchy"]), {row: at for at, row in enumerate(rows)}
    given = settings.get("node_reasons", ())
    reasons = sorted((node, places[row], named) for node, row, named in given if row in places)
    values = [settings["findings"][row][-size:] for row in rows]
    return [list(settings["hierarchy"].items()), values, reasons]


def _opponents(cases: Cases, rule: str, settings: Json) -> Callable[[int], Array]:
    """Return a function that flags the cases which are certain to conflict with a given row."""
    if rule == "twins":
        require(settings == {} and cases.blanks is None, "twins take no settings and no blanks")
        ranks, outcomes = cases.ranks, cases.outcomes
        return lambda row: (ranks == ranks[row]).all(axis=1) & (outcomes != outcomes[row])
    require(rule in (*PRECEDENT, "hierarchy"), "its rule for conflicts is unknown")
    keys = ("within", "directions") if rule in PRECEDENT else _OF_A_HIERARCHY
    require_keys(settings, "rule for conflicts", keys)
    check_settings({**settings, "thresholds": {}}, cases)
    if rule in PRECEDENT:
        check_reasons(settings, cases)
        tables = list(precedents(cases.algebra.vocabulary, rule, settings).opposed(cases))
    else:
        tables = list(_clashes(cases, settings))

    def opponents(row: int) -> Array:
        flags = np.zeros(len(cases.ranks), bool)
        for rows, lower, others, upper in tables:
            for own in lower[rows == row]:
                flags[others[(own <= upper).all(axis=1)]] = True
            for own in upper[others == row]:
                flags[rows[(lower <= own).all(axis=1)]] = True
        return flags

    return opponents


def _good_standing(part: Json, cases: Cases, seats: Array, binds: Array) -> Array:
    """Return flags on the cases in good standing, once the lists in the `part` are confirmed."""
    size, names = len(seats), list(part["above"])
    dates, (until,) = numbers(part["dates"], _AFTER_ALL), numbers([part["until"]], _AFTER_ALL)
    require(len(dates) == size == len(cases.ranks), "it has not one court and date for each case")
    require(are_names(part["strict"]) and {*part["strict"]} <= {*names}, "a court is unknown")
    may_overrule = binds & ~np.diag([name in part["strict"] for name in names])
    named: dict[int, list[int]] = {}
    for later, earlier in (numbers(pair, size).tolist() for pair in part["named"]):
        able = may_overrule[seats[later], seats[earlier]] and dates[earlier] < dates[later]
        require(able, "a case overrules one that it could not")
        named.setdefault(later, []).append(earlier)
    opponents = _opponents(cases, part["rule"], part["settings"])
    good, overruled, per_incuriam = np.zeros((3, size), bool)
    in_order = sorted(np.flatnonzero(dates <= until).tolist(), key=dates.__getitem__)
    for _, rows in groupby(in_order, dates.__getitem__):
        earlier_good = good.copy()
        for row in rows:
            check_time()
            against, may = opponents(row) & earlier_good, may_overrule[seats[row], seats]
            if (against & binds[seats, seats[row]] & ~may).any():
                per_incuriam[row] = True
                continue
            against[named.get(row, [])] = True
            overruled |= against & earlier_good & may
            good[row] = True
        good &= ~overruled
    for key, flags in (("overruled", overruled), ("per_incuriam", per_incuriam)):
        same = numbers(part[key], size).tolist() == np.flatnonzero(flags).tolist()
        require(same, f"its list of cases that are {key.replace('_', ' ')} is not the definition's")
    return good


def _contents(cases: Cases, name: str, rows: Sequence[int]) -> list[object]:
    """Return, for each of these `rows`, the value of a feature and what its reason says of it."""
    vocabulary, found = cases.algebra.vocabulary, list[object]()
    feature = vocabulary[index := vocabulary.names.index(name)]
    for row in rows:
        blank, named = cases.blanks is not None and cases.blanks[row, index], cases.reasons.get(row)
        reason = None if named is None else [feature.value(named[i]) for i in named if i == index]
        value = None if blank else feature.value(int(cases.ranks[row, index]))
        found.append((value, reason))
    return found


def laws(part: Json, stored: Json, model: str, settings: Json) -> list[Array]:
    """Check a certificate's `part` on courts, and that the casebase `stored` for its `model`, with
    these `settings`, has just the cases of the law that it names. With no court, those are all in
    good standing.

    Return the rows of the stored casebase that make up each law that it is about.
    """
    require_keys(part, "part on courts", (*_KEYS, *_CLAIMS))
    own_rule = model in (*PRECEDENT, "hierarchy")
    require(not own_rule or part["rule"] == model, "its standing is for another model")
    whole, law = stored_cases(part["casebase"]), stored_cases(stored)
    names, binds = list(part["above"]), _bound_by(part["above"])
    seats = numbers(part["decided_by"], len(names))
    good = _good_standing(part, whole, seats, binds)
    courts = [*range(len(names))] if part["court"] is None else [names.index(part["court"])]
    rows = np.flatnonzero(good & np.isin(seats, np.nonzero(binds[:, courts])[0])).tolist()
    ids = part["casebase"]["ids"] or [str(row + 1) for row in range(len(seats))]
    same = stored["outcomes"] == part["casebase"]["outcomes"]
    same &= law.outcomes.tolist() == whole.outcomes[rows].tolist()
    same &= not stored["ids"] or list(stored["ids"]) == [ids[row] for row in rows]
    # Precedent sets aside a column that looks protected, and other reasoners compare it.
    features, others = sorted((set(c.algebra.vocabulary.names) for c in (whole, law)), key=len)
    same &= features <= others if model != part["rule"] else features == others
    same = same and all(
        _contents(whole, name, rows) == _contents(law, name, range(len(rows))) for name in features
    )
    if same and model == "hierarchy":
        same = _findings(part["settings"], rows) == _findings(settings, range(len(rows)))
    require(same, "its cases are not those of the law that it names")
    return [np.flatnonzero(binds[seats[rows], court]) for court in courts]
