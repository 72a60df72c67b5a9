"""Claude Code's hooks. Each prints one JSON object, and on any error lets the person go."""
