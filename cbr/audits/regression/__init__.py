"""Regression on plain arrays, for the statistics of an audit. It knows nothing of casebases."""
