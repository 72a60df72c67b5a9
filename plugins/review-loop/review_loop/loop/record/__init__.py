"""A loop's stored record, its ending, and the blockers that outlive it."""
