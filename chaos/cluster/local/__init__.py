"""The local runtime: nodes as processes, links through a TCP proxy."""
