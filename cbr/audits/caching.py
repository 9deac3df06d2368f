"""Working a figure out only once for each casebase, since several audits may need it."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from cbr.casebase import Casebase

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(
    work: Callable[Concatenate[Casebase, Arguments], Result],
) -> Callable[Concatenate[Casebase, Arguments], Result]:
    """Keep each result of `work` for as long as its casebase lives. Nobody may change a result."""
    known = WeakKeyDictionary[Casebase, dict[Hashable, Result]]()

    @wraps(work)
    def once(casebase: Casebase, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        results, key = known.setdefault(casebase, {}), (*args, *kwargs.items())
        if key not in results:
            results[key] = work(casebase, *args, **kwargs)
        return results[key]

    return once
