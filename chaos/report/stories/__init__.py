"""This package tells the story of a finding: its likely cause, its job and its log lines."""
