"""One invariant a file, and the judge that runs them."""
