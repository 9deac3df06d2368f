"""Which property holds for which reasoner: python -m proofs.table [features [model ...]]."""

import sys
from collections.abc import Sequence

import cbr
from bcl.errors import InputError
from cbr.definitions.properties import PROPERTIES
from cbr.present.wording.stages import for_reason
from cbr.reasoners.aacbr.reasoner import AACBR
from cbr.reasoners.registry import MODELS
from cbr.verification.replay import Counterexample

FEATURES = 4
# A hierarchy has to be given, and a scorecard is fitted, so neither has a row.
SEARCHED = [model for model in MODELS if model not in ("hierarchy", "scorecard")]


def _written(found: Counterexample) -> str:
    casebase = found.reasoner.casebase
    cases = (
        f"{case.situation}:{case.outcome}"
        + ("" if case.reason is None else f" {for_reason(case.reason)}")
        for case in casebase
    )
    parts = [", ".join(cases) or "no cases"]
    parts += [f"{feature.name} favours -" for feature in casebase.vocabulary if feature.side == 0]
    if tiers := casebase.stated_tiers():
        last = [name for name in casebase.vocabulary.names if not any(name in t for t in tiers)]
        parts.append(" before ".join(map("".join, [*tiers, last])))
    parts += [f"{name} {value}" for name, value in {**found.situations, **found.outcomes}.items()]
    return "; ".join(parts)


def table(features: int, models: Sequence[str] = SEARCHED) -> list[str]:
    """Return the lines of a Markdown table with a row for each of the `models`, searched over so
    many `features`, followed by each smallest counterexample."""
    rows, examples = [["`--model`", *PROPERTIES], ["---"] * (1 + len(PROPERTIES))], []
    for model in models:
        rows.append([model])
        for name in PROPERTIES:
            if name == "nearest-cases" and not issubclass(MODELS[model].kind, AACBR):
                rows[-1].append("n/a")
                continue
            result = cbr.verify_all(features, model, name)
            if found := result.counterexample:
                casebase = found.reasoner.casebase
                rows[-1].append(f"✗ {len(casebase)}, {len(casebase.vocabulary)}")
                examples.append(f"- {model}, {name}: {_written(found)}")
            else:
                rows[-1].append(f"✓ {features}" if result.holds else "unknown")
    legend = (
        "✓ N: proved for every casebase over N factors, with no conflict and no case on ∅. Sides"
        " and reasons vary wherever the reasoner or the property reads them."
        " ✗ C, F: the smallest counterexample among those has C cases and F features."
    )
    return [*(f"| {' | '.join(row)} |" for row in rows), "", legend, "", *examples]


if __name__ == "__main__":
    size, *chosen = sys.argv[1:] or [str(FEATURES)]
    try:
        if not size.isdecimal() or not set(chosen) <= set(SEARCHED):
            raise InputError(f"give a number of features, and then any of {', '.join(SEARCHED)}.")
        print("\n".join(table(int(size), chosen or SEARCHED)))
    except InputError as error:
        sys.exit(str(error))
