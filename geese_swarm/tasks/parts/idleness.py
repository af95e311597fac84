"""A score for how long places go unvisited. Not written yet."""

from typing import Any

from geese_swarm.sim.part import Part


class Idleness(Part):
    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return False
