"""Sums of trees over a grid of ranks, and searches in them."""
