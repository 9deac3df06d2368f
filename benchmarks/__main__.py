"""python -m benchmarks [GROUP ...] prints each group as a Markdown table.

For `shapes`, `abilities` and `growth`, GROUP:ROWS runs only the rows that match a regular
expression. For the first two, GROUP:ROWS:COMMANDS also picks columns, as in `shapes:chain:verify`.
"""

import sys
from importlib import import_module

from benchmarks.timing import Skipped

GROUPS = [
    "aacbr",
    "tables",
    "order",
    "audits",
    "calibration",
    "gaps",
    "explanations",
    "logic",
    "verification",
    "theorems",
    "startup",
    "growth",
    "shapes",
    "abilities",
    "terminal",
    "hierarchy",
    "variants",
    "learning",
    "scorecard",
    "report",
    "trained",
]

for name, *patterns in (word.split(":") for word in sys.argv[1:] or GROUPS):
    if name not in GROUPS:
        sys.exit(f"Choose from: {', '.join(GROUPS)}")
    if len(patterns) > {"shapes": 2, "abilities": 2, "growth": 1}.get(name, 0):
        sys.exit(__doc__)
    print(f"\n## {name}\n")
    try:
        for at, row in enumerate(import_module(f"benchmarks.{name}").rows(*patterns)):
            print(
                "| " + " | ".join(row) + " |" + ("\n" + "|---" * len(row) + "|") * (not at),
                flush=True,
            )
    except Skipped as reason:
        print(f"\nSkipped from here on: {reason}")
