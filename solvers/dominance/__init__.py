"""The order index, which finds the rows that lie above a query, and the algorithms built on it."""
