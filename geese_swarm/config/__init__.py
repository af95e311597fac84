"""A run's whole configuration, from a preset or a file and the user's changes."""

from geese_swarm.config.loading import load_config, parse_changes, presets
from geese_swarm.config.schema import Config

__all__ = ["Config", "load_config", "parse_changes", "presets"]
