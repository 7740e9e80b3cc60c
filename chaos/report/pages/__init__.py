"""This package writes the HTML pages of a run, a hunt, a comparison and an index."""
