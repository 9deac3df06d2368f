"""Precedent in a hierarchy of findings."""
