"""Check every result: python -m proofs [part of a name]."""

import sys
import textwrap

from proofs import results
from proofs.checking import Failed
from solvers.runtime.limits import Stopped


def main() -> int:
    """Check the results whose names contain the arguments, print each, and return the exit
    status."""
    wanted, failures = " ".join(sys.argv[1:]).casefold(), 0
    chosen = [result for result in results() if wanted in result.name.casefold()]
    for result in chosen:
        try:
            result.check()
            print(f"checked  {result.name}")
        except (Failed, Stopped) as failure:
            failures += 1
            print(f"FAILED   {result.name}: {failure}")
        for key in ("statement", "method", "scope"):
            print(
                textwrap.fill(
                    getattr(result, key),
                    98,
                    initial_indent=f"  {key:10} ",
                    subsequent_indent=" " * 13,
                )
            )
    print(f"\n{len(chosen) - failures} checked, {failures} failed")
    return int(bool(failures) or not chosen)


sys.exit(main())
