"""The scheduler machine: it holds the slots and runs the jobs."""
