"""python -m benchmarks [GROUP ...] prints each group as a Markdown table."""

import sys
from importlib import import_module

from benchmarks.timing import Skipped

GROUPS = [
    "aacbr",
    "tables",
    "order",
    "audits",
    "explanations",
    "logic",
    "verification",
    "startup",
    "growth",
    "shapes",
    "terminal",
    "hierarchy",
    "variants",
    "learning",
    "report",
    "trained",
]

for name in sys.argv[1:] or GROUPS:
    if name not in GROUPS:
        sys.exit(f"Choose from: {', '.join(GROUPS)}")
    print(f"\n## {name}\n")
    try:
        for at, row in enumerate(import_module(f"benchmarks.{name}").rows()):
            print(
                "| " + " | ".join(row) + " |" + ("\n" + "|---" * len(row) + "|") * (not at),
                flush=True,
            )
    except Skipped as reason:
        print(f"\nSkipped from here on: {reason}")
