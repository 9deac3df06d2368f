"""Which rows lie above which: the order index, and what is built on it."""
