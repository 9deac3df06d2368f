# Example 13 of Paulino-Passos and Toni, "Cautious Monotonicity in Case-Based Reasoning with
# Abstract Argumentation" (2020).
outcomes: [innocent, guilty]
default: innocent
factors: [homicide, self_defence, defamation, truth]
cases:
  - {id: murder, facts: [homicide], outcome: guilty}
  - {id: slander, facts: [defamation], outcome: guilty}
  - {id: defence, facts: [homicide, self_defence], outcome: innocent}
  - {id: true_claim, facts: [defamation, truth], outcome: innocent}
