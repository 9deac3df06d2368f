"""AA-CBR: case-based reasoning by abstract argumentation."""
