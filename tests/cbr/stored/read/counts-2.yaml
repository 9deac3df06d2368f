# Directions decide the audit. Check each against what you know, then use --schema.
# To confirm one, delete its `"learned": true`.
outcome_column: "outcome"
protected: ["sex"]  # left out of the comparison
outcomes: ["no", "yes"]  # dimensions run towards the last
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "merit": {"order": "ascending", "learned": true}  # learned, r = 0.00, WEAK: may be chance
  "Freq": {"order": "descending", "learned": true}  # learned, r = 0.13, WEAK: may be chance
