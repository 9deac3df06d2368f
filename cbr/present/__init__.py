"""Answers as sentences, pictures and pages. Nothing here runs an analysis."""
