"""Answers in words, from results that `cbr.inquiries` has worked out."""
