"""The `review-loop` command."""
