"""A run's whole configuration, from a preset or a file and the user's changes."""

from geese_swarm.config.loading import FILE_SETTINGS, load_config, parse_changes, presets
from geese_swarm.config.schema import Algorithm, Config

__all__ = ["FILE_SETTINGS", "Algorithm", "Config", "load_config", "parse_changes", "presets"]
