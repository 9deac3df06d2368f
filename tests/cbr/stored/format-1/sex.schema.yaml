# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "outcome"
outcomes: ["0", "1"]  # dimensions run towards the second
# default: "0"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "x": "ascending"  # learned, r = 0.00, WEAK: may be chance
  "sex": ["F", "M"]  # learned, r = 1.00
