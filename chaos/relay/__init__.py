"""This TCP relay names the messages that pass it, and can hold one.

It is a program of its own, which also runs in containers, so it imports nothing else of ours.
"""
