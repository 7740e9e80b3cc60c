"""The judge feeds a history to the invariants, and gives the verdict."""
