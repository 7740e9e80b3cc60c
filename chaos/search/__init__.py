"""This package makes many runs, to repeat, replay and shrink."""
