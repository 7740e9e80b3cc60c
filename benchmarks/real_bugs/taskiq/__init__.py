"""Taskiq on a Redis stream."""
