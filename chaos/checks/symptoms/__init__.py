"""What an invariant can report, and when that becomes a finding or a doubt."""
