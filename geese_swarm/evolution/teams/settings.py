"""The settings of the team algorithms and their baselines."""

from geese_swarm.evolution.settings import EvolutionSettings


class TeamSettings(EvolutionSettings):
    """Every algorithm's settings."""
