"""Settings, flags and lenses, and which of a project's commands the person has accepted."""
