# Directions decide the audit. Check each against what you know, then use --schema.
# To confirm one, delete its `"learned": true`.
outcome_column: "outcome"
outcomes: ["no", "yes"]  # dimensions run towards the last
# default: "no"  # for AA-CBR
dimensions:  # ascending, descending, or the values in order
  "remorse": {"order": ["Neutral", "Strongly agree", "Strongly disagree", "Agree", "Disagree"], "learned": true}  # learned, r = 0.87
