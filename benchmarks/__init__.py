"""Speed against peers and against solver libraries used directly: python -m benchmarks."""
