"""Independent review for coding agents. docs/architecture.md is the map."""
