"""Reading and writing casebases."""
