"""This package presents results for people and for CI."""
