"""This package prints runs and hunts on a terminal or into a log."""
