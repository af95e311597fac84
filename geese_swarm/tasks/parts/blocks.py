"""Items that stay on a plan, and are in the way from then on. Not written yet."""

from typing import Any

from geese_swarm.sim.part import Part


class Blocks(Part):
    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return False
