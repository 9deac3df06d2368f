"""AA-CBR and its relatives."""
