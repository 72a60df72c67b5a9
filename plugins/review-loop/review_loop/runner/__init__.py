"""The slow work of a round: reviewer calls, checks and reproductions."""
