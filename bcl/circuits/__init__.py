"""Functions from situations to outcomes, as circuits, and formulas evaluated on them."""
