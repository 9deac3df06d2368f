# Made up: these courts and cases are invented, and state no real law.
# Is a maker liable to someone whom its product harmed?
outcomes: [maker, claimant]
factors:
  defect: {favours: claimant, description: the product was defective}
  hidden: {favours: claimant, description: no inspection would have shown it}
  knew: {favours: claimant, description: the maker knew of the danger}
  no_contract: {favours: maker, description: the parties had no contract}
  warned: {favours: maker, description: the label gave a warning}
  misused: {favours: maker, description: the claimant misused the product}
courts:
  supreme: {above: [north, south]}
  north: {above: [district], strict: true}
cases:
  - {id: wagon, court: supreme, year: 1925, facts: [defect, hidden, no_contract], outcome: maker}
  - {id: boiler, court: north, year: 1938, facts: [defect, no_contract], outcome: maker}
  - {id: kettle, court: district, year: 1951, facts: [defect, hidden, no_contract], outcome: claimant}
  - id: bottle
    court: supreme
    date: 1982-06-01
    facts: [defect, hidden, no_contract]
    reason: [defect]
    outcome: claimant
  - {id: ladder, court: north, year: 1990, facts: [defect, knew, warned], outcome: claimant}
  - {id: heater, court: south, year: 1994, facts: [defect, knew, warned], outcome: maker}
  - {id: mower, court: north, year: 2001, facts: [defect, knew, hidden, warned], outcome: maker}
  - {id: drill, court: district, year: 2008, facts: [defect, misused], outcome: maker}
