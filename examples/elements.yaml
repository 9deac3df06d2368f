# Invented cases, under an invented law: a claim for misuse of a trade secret needs a secret that was taken.
outcomes: [defendant, plaintiff]
factors: [locked, agreement, published, bribed, copied, invented]
hierarchy:
  outcome: {for: [secret, taken], rule: all}
  secret: {for: [locked, agreement], against: [published]}
  taken: {for: [bribed, copied], against: [invented]}
cases:
  - id: Ames
    facts: [locked, agreement, bribed]
    reasons: {secret: [locked]}
    findings: {secret: true, taken: true}
    outcome: plaintiff
  - id: Birch
    facts: [agreement, published, copied]
    findings: {secret: false, taken: true}
    outcome: defendant
  - id: Cole
    facts: [locked, copied, invented]
    findings: {secret: true, taken: false}
    outcome: defendant
