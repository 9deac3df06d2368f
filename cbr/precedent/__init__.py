"""Horty's precedential constraint."""
