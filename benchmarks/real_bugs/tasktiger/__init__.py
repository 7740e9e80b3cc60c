"""TaskTiger on Redis."""
