"""Each reasoner and each property, defined once. They import none of the search."""
