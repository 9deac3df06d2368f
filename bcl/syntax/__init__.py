"""Formulas and terms, and their text."""
