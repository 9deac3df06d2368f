"""Explanations of any classifier's decisions, and the structures that find them without a
solver."""
