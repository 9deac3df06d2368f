# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "outcome"
outcomes: ["no", "yes"]  # dimensions run towards the second
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "zip": "descending"  # learned, r = 0.07, WEAK: may be chance
  "income": "ascending"  # learned, r = 0.80
