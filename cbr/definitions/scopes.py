"""Words for what a proof leaves out, which a verdict and its certificate share."""

from collections.abc import Collection

from cbr.definitions.spaces import COURTS, FIRST_YEAR, LEVELS, Space
from cbr.definitions.survey import Survey
from cbr.phrases import count, series


def changed_cases(asked: Survey, models: Collection[str], learned: bool, courts: bool) -> str:
    """Say what a property's changes to the cases of these `models` leave out, if they leave out
    anything. The property was `asked` about in a survey. `learned` says that a model may have
    learned directions or thresholds, and `courts` that the casebase is a court's law."""
    lacking = {
        "gives no reason": "reason" in models and all(c.reason is None for c in asked.added),
        "records no findings": "hierarchy" in models,
        "comes last": "own" in models,
        "overrules nothing": courts,
        "changes no direction or threshold": learned,
    }
    parts = [words for words, applies in lacking.items() if applies and asked.added]
    limits = [f"an added case {' and '.join(parts)}"] if parts else []
    if "own" in models and any(change.kind == "move" for change in asked.changes):
        limits.append(
            "cases with the same facts and outcome move together, and nothing else is reordered"
        )
    return ", and ".join(limits)


def _law(space: Space, own: bool) -> dict[str, object]:
    """Return words for the courts and dates of a `space`, each with whether they apply. Only a
    user's `own` reasoner could miss them."""
    names = " or ".join(f"({', '.join(above)})" for above in COURTS[space.courts])
    years = [str(FIRST_YEAR + at) for at in range(space.dates or 1)]
    dated = " to ".join(dict.fromkeys([years[0], years[-1]]))
    return {
        f"{count(space.courts, 'court')} binding the one that decides {names}": space.courts,
        f"{count(len(years), 'date')} ({dated})": space.dates or space.courts,
        "no courts": own and not space.courts,
        "no dates": own and not (space.dates or space.courts),
        "no case that the reason model would leave overruled or per incuriam": space.settles,
    }


def all_casebases(
    space: Space, asked: Survey, models: Collection[str], twins: bool, tiered: bool
) -> str:
    """Say which casebases are in a `space`, and what they lack, for a property that was `asked`
    about in a survey of these `models`. Their only conflicts may be `twins`, and their features may
    be `tiered`."""
    consistent = "coherent" if twins else "consistent"
    scope = f"every {'' if space.incoherent else f'{consistent} '}casebase over "
    if space.links:
        scope += f"the hierarchy's {count(space.features, 'leaf', 'leaves')}, as factors"
    elif space.dimensions:
        scope += (
            f"{count(space.features - space.dimensions, 'factor')} and"
            f" {count(space.dimensions, 'dimension')} of {len(LEVELS)} values"
        )
    else:
        scope += count(space.features, "feature")
    if tiered:
        scope += " in any tiers"
    if space.max_cases is not None:
        scope += f" with at most {count(space.max_cases, 'case')}"
    varied = {
        "factors for either side": space.sides,
        "any reasons": space.reasons,
        "every finding recorded": space.links and space.links.findings,
        "no fixed node broken": space.links and space.links.rules,
        "higher values that favour +": space.dimensions,
        **_law(space, "own" in models),
        f"no case on ∅{' with every value low' * bool(space.dimensions)}": not space.empty_case,
        "no reasons": not space.reasons,
        "no dimensions": not (space.dimensions or space.links),
        "no blanks": True,
        "two outcomes": True,
        "the default -": True,
        "only factors that favour +": not (space.sides or space.links),
    }
    scope += f", with {series(words for words, applies in varied.items() if applies)}"
    if space.any_order:
        scope += ", with its cases in any order"
    elif "own" in models:
        scope += ", with its cases in one fixed order and none repeated"
    reading = [*models, "reason"] if space.reasons else models
    added = changed_cases(asked, reading, learned=False, courts=bool(space.courts))
    return f"{scope}, where {added}" if added else scope
