"""Models that other libraries trained, as classifiers."""
