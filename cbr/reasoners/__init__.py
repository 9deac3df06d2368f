"""The contract that a reasoner meets, the registry, and the reasoners."""
