"""This package helps to write a target, with the commands init, probe and doctor."""
