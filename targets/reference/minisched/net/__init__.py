"""Serving and calling: HTTP for clients, JSON lines between nodes."""
