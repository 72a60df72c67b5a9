"""Pushes and pull requests."""
