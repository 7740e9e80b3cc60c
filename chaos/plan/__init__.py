"""This package turns steps and soaks into a seeded timeline."""
