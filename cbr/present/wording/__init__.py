"""How each family of reasoners is put into words."""
