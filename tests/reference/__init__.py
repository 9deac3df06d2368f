"""Slow, literal readings of the definitions, on plain values. They share no code with the product."""
