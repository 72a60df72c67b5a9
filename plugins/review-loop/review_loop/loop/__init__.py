"""A loop from start to ending. The decisions are the core's; this gathers facts and acts."""
