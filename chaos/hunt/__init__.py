"""Searching a system for its bugs, by aiming faults at the moments that it shows."""
