"""What the programs of several systems share. It needs only the standard library."""
