"""This package counts and times a run's jobs, faults and recoveries."""
