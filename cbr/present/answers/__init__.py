"""Answers as sentences, pictures and pages."""
