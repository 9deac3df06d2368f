"""The building blocks of answers: text, numbers and drawings."""
