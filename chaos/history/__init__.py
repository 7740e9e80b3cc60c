"""This package has the events of a run, and the state that they fold into."""
