"""Searching for counterexamples to properties of reasoners."""
