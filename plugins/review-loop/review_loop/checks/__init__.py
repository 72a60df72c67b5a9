"""All that runs and judges a check. `running.Checks` is the way in for a round."""
