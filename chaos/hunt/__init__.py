"""A hunt searches a system for bugs, by aiming faults at the moments that the system shows."""
