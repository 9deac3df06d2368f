"""Support for long computations: limits on time and work, progress, locks, threads and memory."""
