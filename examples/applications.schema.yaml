# Made-up applications. applications.json is an XGBoost model that was trained on the first 120.
version: 1
outcome_column: approved
outcomes: ["no", "yes"]
factors:
  owner: {favours: "yes", description: the applicant owns a home}
dimensions:
  income: {order: ascending, integer: true, min: 0}
  debt: {order: descending, integer: true, min: 0}
protected: [sex]
