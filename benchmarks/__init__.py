"""Measures schedchaos beside the alternatives: python -m benchmarks [NAME...]."""
