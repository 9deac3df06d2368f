# The running example of Liu, Lorini, Rotolo and Sartor, "Modelling and Explaining Legal
# Case-based Reasoners through Classifiers" (2022).
outcomes: [defendant, plaintiff]
factors:
  deceived: {favours: plaintiff, description: the defendant deceived the plaintiff}
  bribed: {favours: plaintiff, description: the defendant bribed an employee}
  security: {favours: plaintiff, description: the plaintiff took security measures}
  obtainable: {favours: defendant, description: the information was obtainable elsewhere}
  reversible: {favours: defendant, description: the product could be reverse-engineered}
  disclosed: {favours: defendant, description: the plaintiff told outsiders}
cases:
  - id: c1
    facts: [deceived, security, obtainable, disclosed]
    reason: [deceived]
    outcome: plaintiff
  - id: c2
    facts: [bribed, obtainable, disclosed]
    reason: [disclosed]
    outcome: defendant
