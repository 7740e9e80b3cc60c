"""Polling the state APIs and reading their answers."""
