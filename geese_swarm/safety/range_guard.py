"""The guard of a robot without a pose. It goes by its lidar alone."""

import math
from collections.abc import Sequence

import numpy as np

from geese_swarm.safety.guard import OBSTACLE, Guard, Hazard, Limits, Verdict
from geese_swarm.safety.matching import Points, Reals, Sweep
from geese_swarm.safety.motion import Totals
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.ranging import Rangefinder, Scan

NO_LIDAR = "a robot without a pose needs a lidar that sees all round it"
CRAMPED = "it has no room to check its lidar; put it farther from the walls and the other robots"
_PROOF = 0.04  # metres of driving that show how a lidar is mounted
#: The moves that may explain the change between two scans: 24 directions, at five lengths.
_BEARINGS = np.arange(24) * math.tau / 24
_MOVES = np.exp(1j * _BEARINGS)[:, None] * np.array([0.02, 0.03, 0.045, 0.07, 0.1])
_STRAIGHT, _LONGEST_DRIVE = 0.05, 0.3  # radians and metres between two scans that are compared
_MISMATCH = 0.02  # metres; an echo that is out by more is of something that moved


def standoff(radius: float, margin: float, ranger: Ranger) -> float:
    """How far the guard keeps a robot's centre from any echo.

    Of another robot, a lidar may see only that one's lidar, so a whole body may lie in between.
    """
    return max(2 * radius, ranger.blind or 0) + math.hypot(*ranger.at[:2]) + margin


class RangeGuard(Guard):
    """It knows no fence, and hears nothing of the other robots."""

    def __init__(self, limits: Limits, ranging: Sequence[Ranger]) -> None:
        super().__init__(limits, ranging)
        self._rangers = {ranger.topic: ranger for ranger in ranging}
        self._standoff = max(standoff(limits.radius, limits.margin, each) for each in ranging)
        self._all_round: set[str] = set()
        self._earlier: dict[str, tuple[Totals, Points]] = {}
        for sensor in self.rangefinders.values():
            sensor.verified = False

    def hear_scan(self, now: float, topic: str, scan: Scan) -> Sweep | None:
        sweep, sensor = super().hear_scan(now, topic, scan), self.rangefinders[topic]
        if sweep and abs(scan.step) * len(scan.ranges) > 0.9 * math.tau:
            self._all_round.add(topic)
        if sweep and not sensor.verified:
            self._verify(now, topic, sweep.points[np.angle(sweep.points).argsort()])
        return sweep

    def blindness(self, now: float) -> str:
        if fault := self._ranging_silence(now) or self.lost or NO_LIDAR * (not self._all_round):
            return fault
        cramped = any(self._room_for_proof(each) < _PROOF for each in self.rangefinders.values())
        return CRAMPED * (cramped and not self.armed)

    def way_out(self, now: float) -> None:
        """A heading means nothing to this robot."""

    def _verify(self, now: float, topic: str, points: Points) -> None:
        """Until a lidar has shown a straight drive as one, its bearings may be wrong."""
        sensor, totals = self.rangefinders[topic], self._odometer.advance(now)
        then, earlier = self._earlier.get(topic, (sensor.answered, points))
        turned = totals.left + totals.right - then.left - then.right
        driven = totals.forward - then.forward
        bearing = _bearing_of_move(earlier, points) if driven and turned < _STRAIGHT else None
        if turned >= _STRAIGHT or not 0 < driven < _LONGEST_DRIVE or topic not in self._earlier:
            self._earlier[topic] = sensor.answered, points
        if bearing is not None and abs(bearing) < 0.6:
            sensor.verified = True
        elif bearing is not None:
            heading = math.remainder(self._rangers[topic].at[2] - bearing, math.tau)
            self.lost = (
                f"{topic} does not agree with the motion: in the profile, the heading of its `at` "
                f"should be about {heading:.2f}; then launch the robot again"
            )

    def _restrained_by_pose(self, now: float, asked: Verdict, seconds: float) -> Verdict:
        """It never reverses, and drives only straight until its lidar is verified."""
        trusted = all(self.rangefinders[topic].verified for topic in self._all_round)
        straight = not trusted and asked.speed > self.limits.max_speed / 4
        return Verdict(max(asked.speed, 0.0), 0.0 if straight else asked.turn_rate)

    def _by_range(self, sensor: Rangefinder, reach: float) -> tuple[list[Hazard], float]:
        """An echo may be of another robot, which takes the other half of the room."""
        kept = max(self._standoff, sensor.blind + self.limits.margin)
        clearances, anywhere = sensor.clearances(kept, 2 * reach)
        hazards = [(bearing, room / 2, OBSTACLE) for bearing, room in clearances]
        return hazards, min(anywhere, self._room_for_proof(sensor))

    def _room_for_proof(self, sensor: Rangefinder) -> float:
        """Before a lidar is verified, its nearest echo could lie in any direction."""
        if sensor.verified or not any(self.rangefinders[it] is sensor for it in self._all_round):
            return math.inf
        kept = max(self.limits.radius, sensor.blind) + self.limits.margin
        return float(sensor.echoes[:, 1].min(initial=math.inf) - kept) / 2


def _bearing_of_move(before: Points, after: Points) -> float | None:
    """The way that a lidar went, without turning, between two scans. None if that is not clear."""

    def misfit(moves: Points) -> Reals:
        moved = after + moves[..., None]
        expected = np.interp(np.angle(moved), np.angle(before), abs(before), period=math.tau)
        return np.minimum(abs(abs(moved) - expected), _MISMATCH).mean(axis=-1)  # type: ignore[no-any-return]

    misfits = misfit(_MOVES).min(axis=1)
    best = _BEARINGS[misfits.argmin()]
    rival = min(misfits[np.cos(_BEARINGS - best) < 0.6].min(), misfit(np.zeros(1, complex))[0])
    return math.remainder(best, math.tau) if misfits.min() < 0.7 * rival else None
