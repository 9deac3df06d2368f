# The case "repeated" supports "late", and so lends its strength to that case's attack.
outcomes: [granted, refused]
default: granted
factors: [late, excuse, warned]
cases:
  - {id: late, facts: [late], outcome: refused}
  - {id: excused, facts: [late, excuse], outcome: granted}
  - {id: repeated, facts: [late, warned], outcome: refused}
