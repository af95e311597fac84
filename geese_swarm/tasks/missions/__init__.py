"""Missions that users write in YAML: zones, items and a score."""
