"""Records and rules. Nothing here does I/O or words a message."""
