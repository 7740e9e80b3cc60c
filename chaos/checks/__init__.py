"""This package leads from a history to a verdict. Start at `judging/judge.py`."""
