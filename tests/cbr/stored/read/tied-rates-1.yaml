# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "outcome"
id_column: "id"
outcomes: ["no", "yes"]  # dimensions run towards the second
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "income": "ascending"  # learned, r = 0.45, WEAK: may be chance
  "region": ["north", "south"]  # learned, r = 0.00, WEAK: may be chance
