"""Each kind of fault: how it is applied, proven and undone."""
