"""The last word on a robot's speeds. It knows no genome, no ROS and no clock of its own.

`restrain` is the geometry, which also runs in simulation. `Guard` adds what a real robot needs:
arming, and deadlines on every input.
"""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

#: Seconds between a real guard's verdicts.
PERIOD = 0.05
#: Seconds after which a command, a pose or a scan is stale. With PERIOD, it is under 0.5.
STALE = 0.4
#: The same for the operator's heartbeat, which crosses Wi-Fi.
OPERATOR_STALE = 1.5
#: The oldest that the arena's copy of this robot's pose may be. A robot whose packets queue must
#: stop before its sockets fill, since zero could then no longer reach its own base.
UNHEARD = 0.7
#: How old a pose, and a scan, may already be as it arrives. A lidar takes 0.2 s to go round.
POSE_DELAY, SCAN_DELAY = 0.1, 0.25

FENCE, ROBOT, OBSTACLE = "at the fence", "near another robot", "near an obstacle"

_WALLS = 0.0, math.pi / 2, math.pi, -math.pi / 2

Hazard = tuple[float, float, str]
"""A bearing from the robot's heading, how far the robot may go that way, and what lies there."""


class Limits(NamedTuple):
    """A round robot in a rectangle centred on the origin, in metres, radians and seconds."""

    max_speed: float
    max_turn_rate: float
    radius: float
    half_width: float
    half_height: float
    margin: float  # the clearance that is never given up
    reaction: float  # the longest that a verdict may stay in force, braking included

    @classmethod
    def of(cls, world: Any, margin: float, reaction: float) -> "Limits":
        """`world` has the fields of a swarm task's settings."""
        sizes = world.robot_radius, world.width / 2, world.height / 2
        return cls(world.max_speed, world.max_turn_rate, *sizes, margin, reaction)

    @classmethod
    def simulated(cls, world: Any) -> "Limits":
        """For bodies that are sensed without delay, and obey for exactly one tick."""
        return cls.of(world, 0.05 * world.max_speed * world.period, world.period)


class Verdict(NamedTuple):
    speed: float
    turn_rate: float
    reason: str = ""  # why the robot is held back; clamping to its limits needs none


def restrain(
    limits: Limits,
    command: Sequence[float],
    pose: Sequence[float],
    neighbours: Iterable[Sequence[float]],
) -> Verdict:
    """As much of (speed, turn rate) as is safe now. Each neighbour's row starts with x and y."""
    if not math.isfinite(sum(command) + sum(pose)):
        return Verdict(0.0, 0.0, "the command or the pose is not finite")
    hazards = _around(limits, pose, [(other[0], other[1], 0.0) for other in neighbours], 0.0)
    return _slowed(limits, _clamped(limits, command), hazards, 0.0, 0.0)


def _clamped(limits: Limits, command: Sequence[float]) -> Verdict:
    speed = min(max(command[0], -limits.max_speed), limits.max_speed)
    return Verdict(speed, min(max(command[1], -limits.max_turn_rate), limits.max_turn_rate))


def _around(
    limits: Limits, pose: Sequence[float], others: Iterable[Sequence[float]], travelled: float
) -> list[Hazard]:
    """The walls and robots in reach. Each of `others` is (x, y, how far it may have strayed)."""
    x, y, heading = pose
    reach = limits.max_speed * limits.reaction
    kept = limits.radius + limits.margin + travelled
    right, top = limits.half_width - kept, limits.half_height - kept
    hazards = [
        (wall - heading, room, FENCE)
        for wall, room in zip(_WALLS, (right - x, top - y, right + x, top + y), strict=True)
        if room < reach
    ]
    for other_x, other_y, strayed in others:
        dx, dy = other_x - x, other_y - y
        room = (math.hypot(dx, dy) - kept - limits.radius - strayed) / 2  # the rest is the other's
        if room < reach:
            hazards.append((math.atan2(dy, dx) - heading, room, ROBOT))
    return hazards


def _slowed(
    limits: Limits, verdict: Verdict, hazards: Iterable[Hazard], right: float, left: float
) -> Verdict:
    """Slow enough for every heading that the robot may have before the next verdict.

    It may have turned `right` and `left` since the hazards were sensed. Turning is never
    restrained, nor is moving away, so a robot cannot be trapped.
    """
    speed, turn_rate, reason = verdict
    turn = turn_rate * limits.reaction
    right, left = right + max(-turn, 0.0), left + max(turn, 0.0)
    course, spread = (left - right) / 2 + (math.pi if speed < 0 else 0.0), (left + right) / 2
    for bearing, room, what in hazards:
        closing = math.cos(max(abs(math.remainder(bearing - course, math.tau)) - spread, 0.0))
        if closing > 1e-9:
            allowed = max(room, 0.0) / (closing * limits.reaction)
            if allowed < abs(speed):
                speed, reason = math.copysign(allowed, speed), what
    return Verdict(speed, turn_rate, reason)


class Guard:
    """One real robot's guard. `now` is always the local monotonic time, never a peer's stamp."""

    def __init__(self, limits: Limits, ranging: Sequence[str] = (), stopped: bool = False) -> None:
        """`ranging` names the range sensors, all of which must stay fresh."""
        self.limits = limits
        self.armed = False
        self.stopped = stopped
        #: A reason to hold still that only the guard's node knows of.
        self.veto = ""
        self._command: Sequence[float] = (0.0, 0.0)
        self._pose: Sequence[float] = (0.0, 0.0, 0.0)
        self._others: Sequence[Sequence[float]] = ()
        self._echoes: dict[str, Sequence[tuple[float, float]]] = dict.fromkeys(ranging, ())
        self._heard: dict[str, float] = {}
        self._issued: deque[tuple[float, Verdict]] = deque()
        self._unheard = False
        self._unseen = 0.0  # metres commanded since the pose last changed

    def arm(self) -> None:
        self.armed = not self.stopped

    def disarm(self) -> None:
        self.armed = False

    def stop(self) -> None:
        self.armed, self.stopped = False, True

    def release(self) -> None:
        """The robot stays still until it is armed again."""
        self.stopped = False

    def hear_command(self, now: float, speed: float, turn_rate: float) -> None:
        self._command, self._heard["command"] = (speed, turn_rate), now

    def hear_pose(self, now: float, pose: Sequence[float]) -> None:
        if math.isfinite(sum(pose)):
            if tuple(pose) != tuple(self._pose):
                self._unseen = 0.0
            self._pose, self._heard["pose"] = pose, now

    def hear_echoes(self, now: float, sensor: str, echoes: Sequence[tuple[float, float]]) -> None:
        """Each echo is a bearing and a distance from the robot's centre."""
        self._echoes[sensor], self._heard[sensor] = echoes, now

    def hear_operator(self, now: float, others: Sequence[Sequence[float]], age: float = 0) -> None:
        """Each other robot is (x, y, the seconds since it was there). `age` is this robot's."""
        self._others, self._heard["heartbeat"], self._unheard = others, now, age > UNHEARD

    def objection(self, now: float) -> str:
        """Why the robot may not move at all, or nothing."""
        if self.stopped:
            return "stopped by the operator"
        if not self.armed:
            return "disarmed"
        if not all(map(math.isfinite, self._command)):
            return "the command is not finite"
        return (
            self.veto
            or self.blindness(now)
            or self._silence(now, ["heartbeat"])
            or ("the arena does not hear it" if self._unheard else "")
            or self._silence(now, ["command"])
        )

    def blindness(self, now: float) -> str:
        """Which of the robot's own senses is missing, or nothing."""
        return self._silence(now, ["pose", *self._echoes])

    def _silence(self, now: float, names: Iterable[str]) -> str:
        for name in names:
            if name not in self._heard:
                return f"no {name} yet"
            if now - self._heard[name] > (OPERATOR_STALE if name == "heartbeat" else STALE):
                return f"stale {name}"
        return ""

    def verdict(self, now: float) -> Verdict:
        """What to send to the base. Ask every PERIOD, and after each command."""
        if self._issued:
            began, last = self._issued[-1]
            self._unseen += abs(last.speed) * (now - began)
        objection = self.objection(now)
        verdict = Verdict(0.0, 0.0, objection) if objection else self._restrained(now)
        self._issued.append((now, verdict))
        while len(self._issued) > 1 and self._issued[1][0] < now - STALE - SCAN_DELAY:
            self._issued.popleft()
        return verdict

    def blocks(self, verdict: Verdict) -> bool:
        """Whether something in the way takes most of the speed that was asked for."""
        asked = _clamped(self.limits, self._command).speed
        return verdict.reason in (FENCE, ROBOT, OBSTACLE) and abs(verdict.speed) < abs(asked) / 4

    def _restrained(self, now: float) -> Verdict:
        limits = self.limits
        # A robot that the operator does not hear stops too, so it cannot stray without bound.
        since, longest = now - self._heard["heartbeat"], OPERATOR_STALE + limits.reaction
        others = [
            (x, y, limits.max_speed * min(age + since + POSE_DELAY, longest))
            for x, y, age in self._others
        ]
        travelled, right, left = self._moved(self._heard["pose"] - POSE_DELAY, now)
        hazards = _around(limits, self._pose, others, travelled)
        verdict = _slowed(limits, _clamped(limits, self._command), hazards, right, left)
        if self._unseen > limits.max_speed * STALE:  # a tracker that repeats its last sighting
            verdict = Verdict(0.0, verdict.turn_rate, "the pose does not follow the commands")
        for sensor, echoes in self._echoes.items():
            travelled, right, left = self._moved(self._heard[sensor] - SCAN_DELAY, now)
            kept = limits.radius + limits.margin + travelled
            reach = kept + limits.max_speed * limits.reaction
            hazards = [(at, far - kept, OBSTACLE) for at, far in echoes if far < reach]
            verdict = _slowed(limits, verdict, hazards, right, left)
        return verdict

    def _moved(self, since: float, now: float) -> tuple[float, float, float]:
        """How far the robot was told to go, to turn right, and to turn left."""
        travelled = right = left = 0.0
        for began, (speed, turn_rate, _) in reversed(self._issued):
            seconds = now - max(began, since)
            travelled += abs(speed) * seconds
            right += max(-turn_rate, 0.0) * seconds
            left += max(turn_rate, 0.0) * seconds
            if began <= since:
                break
            now = began
        return travelled, right, left
