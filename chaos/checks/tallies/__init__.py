"""What a run counts and times: its jobs, its faults and its recoveries."""
