"""Converting the casebase files of CLArg-group/AACBR and openlcbr to our own structure."""

from collections.abc import Mapping

from bcl.errors import InputError
from bcl.options import option
from bcl.space.vocabulary import Feature, Vocabulary
from cbr.reading.hierarchy import TOP, Entry, Implied, parse_hierarchy
from cbr.reading.schema import flag, items, mapping, text, texts
from cbr.reading.yaml_json import Placed, line_of


def _renamed(entry: object, names: Mapping[str, str]) -> Placed:
    given = mapping(entry, "a case")
    result = Placed({names.get(key, key): value for key, value in given.items()})
    result.line = line_of(given)
    return result


def _is_default(entry: object) -> bool:
    return isinstance(entry, Mapping) and entry.get("id") == "default"


def _aacbr(entries: list[object]) -> dict[str, object]:
    """Convert CLArg-group/AACBR's list of cases, one of which may be the default argument."""
    cases = [_renamed(e, {"factors": "facts"}) for e in entries if not _is_default(e)]
    document: dict[str, object] = {"cases": cases}
    for entry in (mapping(e, "a case") for e in entries if _is_default(e)):
        if entry.get("factors") or "default" in document:
            raise InputError("there must be at most one entry 'default', with no factors.")
        document["default"] = text(entry.get("outcome"), "the outcome of the entry 'default'")
    return document


def _openlcbr(given: Mapping[str, object]) -> tuple[dict[str, object], list[str]]:
    """Convert an openlcbr file, and return it with a note on its issue tree if it has one."""
    factors = {}
    for name, entry in mapping(given.get("factors"), "factors").items():
        entry = mapping(entry, f"factor {name!r}")
        factors[name] = {
            "favours": entry.get("favored_side"),
            "description": entry.get("description"),
            "alias": entry.get("proposition"),
        }
    cases = [
        _renamed(entry, {"factors": "facts", "winner": "outcome"})
        for collection in mapping(given["case_collections"], "case_collections").values()
        for entry in items(mapping(collection, "a case collection").get("cases"), "cases")
    ]
    document: dict[str, object] = {"outcomes": ["d", "p"], "factors": factors, "cases": cases}
    if not given.get("domain_models"):
        return document, []
    tree = "The file's issue tree (domain_models)"
    try:
        document["hierarchy"] = _issue_tree(given["domain_models"], factors)
    except InputError as error:  # the other models do not need it
        return document, [f"{tree} cannot be used: {error}"]
    return document, [f"{tree} is used only by {option('model', 'hierarchy')}."]


def _issue_tree(models: object, factors: Mapping[str, Mapping[str, object]]) -> Implied:
    """Return openlcbr's issues as a hierarchy. An issue holds when the plaintiff wins it.

    One that has only antecedents takes all of them, or any if they are disjoint. One that has
    factors is left to precedent.
    """
    trees = list(mapping(models, "domain_models").values())
    if len(trees) != 1:
        raise InputError("there are several under domain_models. Keep one.")
    sides = {text(name, "a factor's name"): entry["favours"] for name, entry in factors.items()}
    tree, below = Implied(), set()
    for name, entry in mapping(mapping(trees[0], "a domain model").get("issues"), "issues").items():
        issue = mapping(entry, f"issue {name!r}")
        node = {"for": texts(issue.get("antecedents"), "antecedents"), "against": []}
        below.update(node["for"])
        for factor in dict.fromkeys(texts(issue.get("factors"), "factors")):
            if sides.get(factor) not in ("p", "d"):
                raise InputError(f"{factor!r} is not a factor with the favored_side p or d.")
            node["for" if sides[factor] == "p" else "against"].append(factor)
        own = tree[text(name, "an issue's name")] = Entry(node)
        if issue.get("antecedents") and not issue.get("factors"):
            disjoint = flag(issue.get("disjoint_antecedents"), "disjoint_antecedents")
            own["rule"] = "any" if disjoint else "all"
    tops = [name for name in tree if name not in below]
    if len(tops) != 1 or TOP in below:
        raise InputError(f"it must have one top issue, and no other that is named {TOP!r}.")
    tree[TOP] = tree.pop(tops[0])
    parse_hierarchy(tree).check(Vocabulary(map(Feature, sides)))
    return tree


def in_our_structure(given: object) -> tuple[Mapping[str, object], list[str]]:
    """Return the `given` document in our structure, and notes on what was left out of it."""
    if isinstance(given, list):
        return _aacbr(given), []
    if isinstance(given, Mapping) and "case_collections" in given:
        return _openlcbr(given)
    return mapping(given, "a casebase file"), []


def with_cases(
    given: object, kept: Mapping[int, tuple[str, str | None]], overrules: Mapping[int, list[str]]
) -> object:
    """Return the `given` document in its own dialect, with only the cases that are `kept`.

    Each of those is given its id, and a new outcome if there is one. One that `overrules`
    others names only those that are listed for it there.
    """
    position = -1

    def edited(entries: object, outcome_key: str) -> list[object]:
        nonlocal position
        result = []
        for entry in items(entries, "cases"):
            if isinstance(given, list) and _is_default(entry):
                result.append(entry)
            elif (position := position + 1) in kept:
                name, outcome = kept[position]
                entry = {"id": name, **mapping(entry, "a case")}
                if outcome is not None:  # its old reason was for the other side
                    entry[outcome_key] = outcome
                    entry.pop("reason", None)
                    if TOP in (reasons := mapping(entry.get("reasons"), "reasons")):
                        entry["reasons"] = {n: own for n, own in reasons.items() if n != TOP}
                if position in overrules:
                    entry["overrules"] = overrules[position]
                result.append(entry)
        return result

    if isinstance(given, list):
        return edited(given, "outcome")
    document = mapping(given, "a casebase file")
    if "case_collections" not in document:
        return {**document, "cases": edited(document["cases"], "outcome")}
    collections = {}
    for name, part in mapping(document["case_collections"], "case_collections").items():
        own = mapping(part, "a case collection")
        collections[name] = {**own, "cases": edited(own.get("cases"), "winner")}
    return {**document, "case_collections": collections}
