"""From files, frames and plain values to the contents of a casebase."""
