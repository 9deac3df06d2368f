"""Minimal sets of a monotone predicate, found in several ways."""
