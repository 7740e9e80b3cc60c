"""This package defines the models of experiments and targets, and reads them from YAML."""
