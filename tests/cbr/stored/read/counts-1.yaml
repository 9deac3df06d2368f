# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "outcome"
outcomes: ["no", "yes"]  # dimensions run towards the second
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "sex": ["female", "male"]  # learned, r = 0.00, WEAK: may be chance
  "merit": "ascending"  # learned, r = 0.00, WEAK: may be chance
  "Freq": "descending"  # learned, r = 0.13, WEAK: may be chance
