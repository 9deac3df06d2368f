outcomes: [defendant, plaintiff]
factors: {locked: plaintiff, agreement: plaintiff, published: defendant, bribed: plaintiff, copied: plaintiff,
  invented: defendant}
hierarchy:
  outcome:
    for: [secret, taken]
    rule: all
  taken:
    for: [bribed, copied]
    against: [invented]
  secret:
    for: [locked, agreement]
    against: [published]
cases:
- id: Ames
  facts: [locked, agreement, bribed]
  findings: {secret: true, taken: true}
  reasons:
    secret: [locked]
  outcome: plaintiff
- id: Birch
  facts: [agreement, published, copied]
  findings: {secret: false, taken: true}
  outcome: defendant
- id: Cole
  facts: [locked, copied, invented]
  findings: {secret: true, taken: false}
  outcome: defendant
