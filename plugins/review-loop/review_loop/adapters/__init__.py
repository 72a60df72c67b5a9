"""All that touches the world: files, git, processes, reviewers, the history and GitHub."""
