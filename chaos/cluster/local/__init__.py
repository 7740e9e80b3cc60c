"""The local runtime has nodes as processes, and links through a TCP proxy."""
