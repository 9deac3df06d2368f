# Made-up risk assessments. Each direction runs towards the last grade.
outcome_column: risk
outcomes: [Low, Medium, High]
ignore: [court]
factors:
  violent: High
dimensions:
  priors: {order: ascending, integer: true, min: 0}
  age: {order: descending, integer: true, min: 18}
