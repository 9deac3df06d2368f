"""A framework in the formats that argumentation solvers read."""

import json

from bcl.errors import InputError, checking_types
from bcl.space.vocabulary import SituationLike
from cbr.reasoners.aacbr.reasoner import AACBR


@checking_types
def export_framework(reasoner: AACBR, to: str = "apx", case: SituationLike | None = None) -> str:
    """Return the framework of a `reasoner` as text. The format `to` is "apx" or "iccma". Argument 1
    is the default, and a new `case`, if given, is the last."""
    framework = reasoner.framework
    names = [reasoner.name(argument) for argument in range(len(framework))]
    attacks = [(a + 1, b + 1) for b in range(len(framework)) for a in framework.attackers(b)]
    if case is not None:
        dispute = reasoner.dispute(case)
        names.append("new case")
        attacks += [(len(names), b + 1) for b in range(len(framework)) if dispute.is_irrelevant(b)]
    legend = list(enumerate(map(json.dumps, names), 1))
    if to == "apx":
        lines = [f"% a{at} {name}" for at, name in legend] + [f"arg(a{at})." for at, _ in legend]
        lines += [f"att(a{a},a{b})." for a, b in attacks]
    elif to == "iccma":
        lines = [f"p af {len(names)}", *(f"# {at} {name}" for at, name in legend)]
        lines += [f"{a} {b}" for a, b in attacks]
    else:
        raise InputError(f"{to!r} is not a format for frameworks. Choose apx or iccma.")
    return "\n".join([*lines, ""])
