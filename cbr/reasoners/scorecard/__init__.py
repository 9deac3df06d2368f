"""The scorecard: whole points for each feature, whose sum gives the outcome."""
