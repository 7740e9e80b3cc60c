"""This package writes and reads the folders of runs and hunts."""
