# Directions decide the audit. Check each against what you know, then use --schema.
outcome_column: "outcome"
outcomes: ["no", "yes"]  # dimensions run towards the second
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "remorse": ["Neutral", "Strongly agree", "Strongly disagree", "Agree", "Disagree"]  # learned, r = 0.87
