"""Pictures of reasoners, conflicts and counterexamples."""
