"""Every report takes its words from this package, so that they all say the same."""
