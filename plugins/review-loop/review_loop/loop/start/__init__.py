"""Starting a loop, and taking one up again. `command.start` is the way in."""
