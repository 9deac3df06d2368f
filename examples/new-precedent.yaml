# A decision that conflicts with c1 of trade-secrets.yaml.
cases:
  - id: c3
    facts: [deceived, bribed, obtainable]
    reason: [obtainable]
    outcome: defendant
