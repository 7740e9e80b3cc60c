"""The controller: one of a pair, of which the holder of the lease owns the jobs."""
