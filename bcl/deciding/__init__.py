"""Satisfiability and validity."""
