"""Many runs: repeat, replay and shrink."""
