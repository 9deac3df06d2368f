"""Horty's result and reason models."""
