# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "aprovado"
outcomes: ["não", "sim"]  # dimensions run towards the second
# default: "não"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "renda": "ascending"  # learned, r = 0.69
  "sexo": ["F", "M"]  # learned, r = 0.45
