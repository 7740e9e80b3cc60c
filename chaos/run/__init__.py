"""One run, from up to down."""
