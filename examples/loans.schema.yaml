# For loans.csv, a made-up table of loan decisions.
outcome_column: outcome
outcomes: [no, yes]
ignore: [year]
factors:
  employed: yes
dimensions:
  income: ascending
  debt: descending
  history: [poor, fair, good]
