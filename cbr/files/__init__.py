"""Opening and saving casebases."""
