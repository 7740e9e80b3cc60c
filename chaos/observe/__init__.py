"""This package polls the state APIs and reads their answers."""
