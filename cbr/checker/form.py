"""The keys that a certificate may have. Any other is refused, as it would look checked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard

from bcl.json_objects import Json
from cbr.checker.gates import require
from cbr.definitions.built_in import ARGUING, PRECEDENT, has_tiers
from cbr.definitions.properties import BUILT_IN, SIDED

_TOP = ("format", "version", "question", "answer", "casebase", "evidence", "source")
OWN = "own:"  # begins the name of a reasoner or a property that is the user's own code
# The methods that rest on nothing but what a definition and a property say.
_FOR_ANY_CODE = (
    "every_pair", "conflict", "counterexample", "refutation", "shared_refutation", "model_checking",
)  # fmt: skip
# For each kind of question and each answer: the methods of evidence, each with its own keys.
_MODEL, _INSTANCES = {"model": ("model", "at", "steps")}, {"instances": ("steps", "rows")}
METHODS: Mapping[tuple[str, bool], Mapping[str, tuple[str, ...]]] = {
    ("check", True): {"every_pair": ()},
    ("check", False): {"conflict": ("rows",)},
    ("verify", True): {
        "refutation": (),
        "monotone_forcing": ("consistent",),
        "own_cases": (),
        "spikes": (),
        "concise_cases": (),
        "nearest_attack": (),
        "shared_refutation": (),
        "unsettled_cases": (),
    },
    ("verify", False): {"counterexample": ("situations", "outcomes")},
    ("verify-all", True): {"refutation": (), "concise_cases": ()},
    ("verify-all", False): {"counterexample": ("situations", "outcomes", "cases")},
    ("sat", True): _MODEL,
    ("sat", False): _INSTANCES,
    ("valid", True): _INSTANCES,
    ("valid", False): _MODEL,
    ("holds", True): {"model_checking": ("at", "steps")},
    ("holds", False): {"model_checking": ("at", "steps")},
}
# The parts of a question, each with the values that leave it unsaid.
_UNSAID: Mapping[str, tuple[object, ...]] = {
    **dict.fromkeys(("property", "formula", "case", "atoms"), (None,)),
    **dict.fromkeys(("premises", "pro", "con"), ([], ())),
    "models": ("CM",),
}


def require_keys(
    part: Json, what: str, needed: Iterable[str], optional: Iterable[str] = ()
) -> None:
    """Reject a `part` of a certificate that lacks a `needed` key, or has one that is not listed."""
    require(isinstance(part, Mapping), f"its {what} is malformed")
    extra, missing = part.keys() - {*needed, *optional}, set(needed) - part.keys()
    require(not extra, f"its {what} takes no {min(extra, default='')}")
    require(not missing, f"its {what} has no {min(missing, default='')}")


def are_names(given: object) -> TypeGuard[Sequence[str]]:
    """Return whether this is a list of different texts."""
    if not isinstance(given, list | tuple):
        return False
    return all(isinstance(name, str) for name in given) and len(set(given)) == len(given)


def is_count(given: object) -> bool:
    """Return whether this is a whole number from 0."""
    return type(given) is int and given >= 0


def own_parts(question: Json) -> dict[str, str]:
    """Return the name of each part of a `question` that is the user's own code, by its role."""
    roles = {key: question[key] for key in ("model", "property")}
    named = (roles | {"against": question["options"].get("against")}).items()
    return {r: n.removeprefix(OWN) for r, n in named if isinstance(n, str) and n.startswith(OWN)}


def unread_part(question: Json) -> str | None:
    """Return a part of the `question` that is given, although its kind does not read it."""
    own = ("atoms", "pro", "con") if question["model"] is None else ()
    read = {
        "check": (),
        "holds": ("formula", "case"),
        **dict.fromkeys(("verify", "verify-all"), ("property",)),
        **dict.fromkeys(("sat", "valid"), ("formula", "premises", "models", *own)),
    }[question["kind"]]
    given = (key for key, unsaid in _UNSAID.items() if question[key] not in unsaid)
    return next((key for key in given if key not in read), None)


def check_question(question: Json) -> None:
    """Reject a `question` with a part or an option that its check would not read as it is shown."""
    require_keys(question, "question", ("kind", "model", "options", *_UNSAID))
    kind, model, options = question["kind"], question["model"], question["options"]
    require((kind, True) in METHODS, "its kind of question is unknown")
    require(not (part := unread_part(question)), f"its question takes no {part}")
    require(model is not None or kind in ("sat", "valid"), "its question has no model")
    require(question["models"] in ("CM", "CMprec"), "its class of models is unknown")
    known_property = question["property"] in (None, *BUILT_IN) or "property" in own_parts(question)
    require(known_property, "its property is unknown")
    lists = question["pro"], question["con"], question["atoms"] or []
    listed = all(isinstance(names, list | tuple) for names in (*lists, question["premises"]))
    require(listed and isinstance(question["case"], dict | list | tuple | None), "it is malformed")
    if kind != "verify-all":
        known = ("incoherent", "thresholds") if model in ARGUING else ()
        require_keys(options, "model", (), known)
        twins = options.get("incoherent", "keep")
        require(twins in ("keep", "majority", "drop"), "its way with twins is unknown")
        return
    flags = ("incoherent", "empty_case", "sides", "reasons", "any_order")
    sizes = ("max_cases", "dimensions", "courts", "dates")
    require_keys(
        options, "search", ("features",), ("timeout", "hierarchy", "against", *sizes, *flags)
    )
    counts = is_count(options["features"])
    counts &= all(options.get(size) is None or is_count(options[size]) for size in sizes)
    counts &= isinstance(options.get("timeout"), int | float | None)
    require(counts and all(options.get(f) in (None, 0, 1) for f in flags), "a bound is malformed")


def _settings(question: Json) -> list[str]:
    """Return the settings that the question's definitions read."""
    model = question["model"]
    if model is None or question["kind"] == "verify-all":
        return []
    keys = ["within", "directions"] if model in PRECEDENT or question["property"] in SIDED else []
    if model in ARGUING:
        keys += ["default", "tiers"] if has_tiers(model) else ["default"]
    return [*keys, "hierarchy", "findings"] if model == "hierarchy" else keys


def check_form(certificate: Json) -> None:
    """Reject a `certificate` of format 2 unless it has just the keys that its check reads."""
    require_keys(certificate, "file", (*_TOP, "settings", "asked"), ("courts",))
    question, answer, settings = (certificate[key] for key in ("question", "answer", "settings"))
    check_question(question)
    kind, model, options = question["kind"], question["model"], question["options"]
    require(isinstance(answer, bool), "it has no answer")
    about_casebase = model is not None and kind != "verify-all"
    require(about_casebase == (certificate["casebase"] is not None), "it is malformed")

    if "courts" in certificate:
        every_law = certificate["courts"]["court"] is None
        require(about_casebase, "it has courts, and no cases")
        require(not every_law or (kind, answer) == ("check", True), "it names no court")

    # What was asked differs from the question only in that thresholds have been learned since.
    asked = {**certificate["asked"], "thresholds": options.get("thresholds")}
    require(asked == {"thresholds": None, **options}, "its options are not those that were asked")
    empty = ["thresholds"] if about_casebase and settings.get("thresholds") == {} else []
    optional = empty if model in ARGUING else ["node_reasons"] if model == "hierarchy" else []
    own = own_parts(question)
    if about_casebase and "model" in own:
        optional = ["docket"]
    if about_casebase and "property" in own:
        optional = [*optional, "within", "directions"]
    require_keys(settings, "model", _settings(question), optional)
    require(model in PRECEDENT or settings.get("within") is None, "its model takes no within")

    evidence, methods = certificate["evidence"], METHODS[kind, answer]
    require(evidence["method"] in methods, "its evidence is for another answer")
    require(not own or evidence["method"] in _FOR_ANY_CODE, "that method is for built-in reasoners")
    frame = []
    if kind == "verify-all" and not answer:
        tiered = has_tiers(model) or has_tiers(options.get("against"))
        frame = ["sides", "above", *(["tiers"] if tiered else [])]
    require_keys(evidence, "evidence", ("method", "proofs", *methods[evidence["method"]]), frame)
    for proof in evidence["proofs"]:
        require_keys(proof, "proof", ("cnf", "drat"))
