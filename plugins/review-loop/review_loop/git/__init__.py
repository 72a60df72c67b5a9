"""Git, as a store of trees. Nothing here changes the person's index, refs or files."""
