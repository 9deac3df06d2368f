# Directions decide the audit. Check each against what you know, then use --schema.
# To confirm one, delete its `"learned": true`.
outcome_column: "outcome"
id_column: "id"
outcomes: ["no", "yes"]  # dimensions run towards the last
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "income": {"order": "ascending", "learned": true}  # learned, r = 0.45, WEAK: may be chance
  "region": {"order": ["north", "south"], "learned": true}  # learned, r = 0.00, WEAK: no better than chance
