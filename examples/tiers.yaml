# An emergency outweighs a late request, because its tier comes first.
outcomes: [granted, refused]
default: granted
factors: [emergency, late]
tiers: [[emergency]]
cases:
  - {id: urgent, facts: [emergency], outcome: granted}
  - {id: overdue, facts: [late], outcome: refused}
