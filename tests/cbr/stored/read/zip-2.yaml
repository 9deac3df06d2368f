# Directions decide the audit. Check each against what you know, then use --schema.
# To confirm one, delete its `"learned": true`.
outcome_column: "outcome"
outcomes: ["no", "yes"]  # dimensions run towards the last
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "zip": {"order": "descending", "learned": true}  # learned, r = 0.07, WEAK: may be chance
  "income": {"order": "ascending", "learned": true}  # learned, r = 0.80
