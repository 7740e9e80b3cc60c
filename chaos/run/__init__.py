"""This package makes one run, from up to down."""
