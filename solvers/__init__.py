"""Boolean machinery. It knows nothing of cases or modalities."""
