# Directions decide the audit. Check each against what you know, then use --schema.
# To confirm one, delete its `"learned": true`.
outcome_column: "aprovado"
outcomes: ["não", "sim"]  # dimensions run towards the last
# default: "não"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "renda": {"order": "ascending", "learned": true}  # learned, r = 0.69
  "sexo": {"order": ["F", "M"], "learned": true}  # learned, r = 0.45
