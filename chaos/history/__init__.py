"""What happened in a run, and the state that it folds into."""
