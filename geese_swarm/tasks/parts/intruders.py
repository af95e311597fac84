"""Agents that head for a zone, and flee from enough robots. Not written yet."""

from typing import Any

from geese_swarm.sim.part import Part


class Intruders(Part):
    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return False
