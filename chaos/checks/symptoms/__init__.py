"""This package says what an invariant can report, and when that becomes a finding or a doubt."""
