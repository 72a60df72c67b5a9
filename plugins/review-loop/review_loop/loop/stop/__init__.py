"""The author has stopped. `reaction.react` is the way in."""
