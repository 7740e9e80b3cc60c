"""Help with writing a target: init, probe and doctor."""
