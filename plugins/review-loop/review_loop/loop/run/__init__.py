"""Running a round: for the runner, or for one `review`."""
