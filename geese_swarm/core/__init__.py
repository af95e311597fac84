"""Settings, errors, random streams and the task interface."""
