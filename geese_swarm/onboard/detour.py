"""A real robot's way round what only its guard knows of, and out of a tight place."""

import math
from collections import deque

from geese_swarm.sim.drive import Command
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.swarm import Intent, Pose

_TURN = 0.7  # radians to the right, the side on which steering passes too
_TICKS = 5
#: A robot is stuck if it has moved less than so many metres in so many seconds.
_STUCK_METRES, _STUCK_SECONDS = 0.02, 0.6
#: An escape ends after so many metres, or seconds.
_ESCAPE_METRES, _ESCAPE_SECONDS = 0.12, 6.0


class Detour:
    """While the way is blocked it turns; then it keeps the free heading for a few ticks.

    If it gets nowhere so, it escapes: it turns on the spot to its guard's way out, and drives.
    """

    def __init__(self) -> None:
        #: Set from the guard's reports. A simulated robot is never blocked, nor hemmed in.
        self.blocked = False
        self.way_out: float | None = None  # a heading
        self._heading = 0.0
        self._ticks_left = 0
        self._places: deque[tuple[float, float]] = deque()
        self._escape_ticks = 0

    def steer(self, intent: Intent, heading: float) -> Intent:
        if self.blocked:
            self.blocked, self._heading, self._ticks_left = False, heading - _TURN, _TICKS
        if not self._ticks_left:
            return intent
        self._ticks_left -= 1
        return intent._replace(dx=math.cos(self._heading), dy=math.sin(self._heading), reach=1e30)

    def escape(self, intent: Intent, pose: Pose, world: WorldSettings) -> Command | None:
        """The command that takes the place of steering's, if any."""
        places, place = self._places, (pose.x, pose.y)
        if self.way_out is None or intent.reach < _STUCK_METRES:
            places.clear()
            self._escape_ticks = 0
            return None
        if not self._escape_ticks:
            places.append(place)
            if len(places) * world.period <= _STUCK_SECONDS:
                return None
            if math.dist(places.popleft(), place) > _STUCK_METRES:
                return None
        self._escape_ticks, self._ticks_left = self._escape_ticks + 1, 0
        late = self._escape_ticks * world.period > _ESCAPE_SECONDS
        if late or math.dist(places[-1], place) > _ESCAPE_METRES:
            places.clear()
            self._escape_ticks = 0
        turn = math.remainder(self.way_out - pose.heading, math.tau)
        rate = min(2 * abs(turn), world.max_turn_rate) * (abs(turn) > 0.1)
        return Command(world.max_speed * (abs(turn) < 0.5), math.copysign(rate, turn))
