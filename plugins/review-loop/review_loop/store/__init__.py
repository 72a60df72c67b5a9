"""What is kept on disk: the state file, the history, open blockers, and their older formats."""
