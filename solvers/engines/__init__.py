"""Sessions of the SAT and SMT solvers, and their proofs."""
