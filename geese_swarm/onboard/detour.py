"""A real robot's way round what only its guard knows of, such as a chair or a stalled robot."""

import math

from geese_swarm.sim.swarm import Intent

_TURN = 0.7  # radians to the right, the side on which the drive passes too
_TICKS = 5


class Detour:
    """While the way is blocked it turns; then it keeps the free heading for a few ticks."""

    def __init__(self) -> None:
        #: Set from the guard's reports. A simulated robot is never blocked.
        self.blocked = False
        self._heading = 0.0
        self._ticks_left = 0

    def steer(self, intent: Intent, heading: float) -> Intent:
        if self.blocked:
            self.blocked, self._heading, self._ticks_left = False, heading - _TURN, _TICKS
        if not self._ticks_left:
            return intent
        self._ticks_left -= 1
        return intent._replace(dx=math.cos(self._heading), dy=math.sin(self._heading), reach=1e30)
