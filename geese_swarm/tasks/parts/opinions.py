"""Opinions that robots hold and show, and the quality of zones. Not written yet."""

from typing import Any

from geese_swarm.sim.part import Part


class Opinions(Part):
    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return False
