"""Checking a certificate against the definitions. It imports none of the search."""
