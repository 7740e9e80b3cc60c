"""Experiments and targets: their models, and how YAML becomes them."""
