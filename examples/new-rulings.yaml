# Made up: decisions to try against line-of-cases.yaml.
cases:
  - {id: toaster, court: district, facts: [defect, knew, no_contract], outcome: claimant}
  - {id: scooter, court: south, facts: [defect, no_contract], outcome: maker}
  - {id: crane, court: supreme, facts: [defect, warned], outcome: claimant}
