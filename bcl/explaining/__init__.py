"""Explanations, written once for every function."""
