"""Reads a check's command: its steps, the programs that they run, and how each one ended."""
