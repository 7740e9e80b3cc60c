"""This package runs nodes and the links between them, on Compose or as local processes."""
