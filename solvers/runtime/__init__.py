"""Limits, threads and lazy imports."""
