"""General algorithms on circuits, orders, sets and trees. They know nothing of cases or of
logic."""
