"""Holding a trained model to precedent, to a fortiori, and to its protected columns."""
