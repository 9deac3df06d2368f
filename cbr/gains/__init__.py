"""Main reasons: how far a change to each feature alone can move a score."""
