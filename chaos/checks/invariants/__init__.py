"""One check a file, beside the parts that they are made of."""
