"""A charge that drains, and is filled in a zone. Not written yet."""

from typing import Any

from geese_swarm.sim.part import Part


class Battery(Part):
    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return False
