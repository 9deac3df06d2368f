"""Questions about the decisions of a casebase as a whole."""
