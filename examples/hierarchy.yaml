# Invented cases: does a tenant get the deposit back?
outcomes: [landlord, tenant]
factors: [receipts, inspected, smoked, stains, worn_before]
hierarchy:
  outcome: {for: [cared], against: [damage]}
  cared: {for: [receipts, inspected], against: [smoked]}
  damage: {for: [stains], against: [worn_before]}
cases:
  - id: Adler
    facts: [receipts, stains]
    findings: {cared: true, damage: true}
    outcome: tenant
  - id: Brook
    facts: [inspected]
    findings: {cared: true, damage: false}
    outcome: tenant
  - id: Chen
    facts: [receipts, smoked, stains]
    findings: {cared: false, damage: true}
    outcome: landlord
