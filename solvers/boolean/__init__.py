"""Circuits, and what is computed on them without a solver."""
