"""The results of both papers, as programs that a solver or the kernel checks."""
