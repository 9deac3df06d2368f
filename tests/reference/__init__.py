"""Slow, literal readings of the definitions, on plain values."""
