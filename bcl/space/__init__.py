"""Features, outcomes and situations, concrete and symbolic."""
