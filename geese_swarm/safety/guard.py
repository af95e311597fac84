"""The last word on a robot's speeds. It knows no genome, no ROS and no clock of its own."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.rooms import Room
from geese_swarm.safety.matching import Sweep
from geese_swarm.safety.motion import Odometer, PoseWatch, Travel
from geese_swarm.safety.orders import PLACE
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.ranging import Rangefinder, Scan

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
#: A base is taken to brake this slowly, in m/s2 and rad/s2, unless it is known to be slower.
BRAKING, TURN_BRAKING = 1.0, 4.0
#: Slower speeds are not commanded. A base may not answer them, so no pose could be checked by them.
CREEP = 0.015
_PROBE = 0.04  # m/s
_HEMMED_IN = 0.15  # metres within which hazards count for a way out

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
    reaction: float  # the longest that a base may take to answer a command
    braking: float = BRAKING
    turn_braking: float = TURN_BRAKING
    track: float = 0.0
    max_wheel_speed: float | None = None


class Verdict(NamedTuple):
    speed: float
    turn_rate: float
    reason: str = ""  # why the robot is held back; clamping to its limits needs none


def _clamped(limits: Limits, command: Sequence[float]) -> Verdict:
    """Speed and turn are scaled together to fit the wheels: some servos ignore a faster goal."""
    speed = min(max(command[0], -limits.max_speed), limits.max_speed)
    turn_rate = min(max(command[1], -limits.max_turn_rate), limits.max_turn_rate)
    wheel = abs(speed) + abs(turn_rate) * limits.track / 2
    if limits.max_wheel_speed and wheel > limits.max_wheel_speed:
        speed, turn_rate = (part * limits.max_wheel_speed / wheel for part in (speed, turn_rate))
    return Verdict(speed, turn_rate)


def strayed(limits: Limits, age: float) -> float:
    """How far a robot may be from where it was last heard. It stops once it is not heard."""
    return limits.max_speed * min(age, OPERATOR_STALE + limits.reaction)


def _around(
    limits: Limits,
    walls: Room | None,
    blocks: Iterable[Sequence[float]],
    pose: Sequence[float],
    others: Iterable[Sequence[float]],
    noise: float,
    reach: float,
) -> list[Hazard]:
    """The walls and robots in reach. Each of `others` is (x, y, how far it may have strayed)."""
    x, y, heading = pose
    kept = limits.radius + limits.margin + noise
    right, top = limits.half_width - kept, limits.half_height - kept
    hazards = [
        (wall - heading, room, FENCE)
        for wall, room in zip(_WALLS, (right - x, top - y, right + x, top + y), strict=True)
        if room < reach
    ]
    for bearing, far in walls.walls_near(x, y, kept + reach) if walls else ():
        hazards.append((bearing - heading, far - kept, FENCE))
    for block_x, block_y, radius in blocks:
        if (room := math.hypot(block_x - x, block_y - y) - radius - kept) < reach:
            hazards.append((math.atan2(block_y - y, block_x - x) - heading, room, FENCE))
    # A heading that is a little out would let a robot edge on through the fence.
    crossed = [(bearing, room) for bearing, room, _ in hazards if room < -limits.margin / 2]
    hazards += [(bearing + side, room, FENCE) for bearing, room in crossed for side in (-0.4, 0.4)]
    for other_x, other_y, doubt in others:
        dx, dy = other_x - x, other_y - y
        room = (math.hypot(dx, dy) - kept - limits.radius - doubt) / 2  # the rest is the other's
        if room < reach:
            hazards.append((math.atan2(dy, dx) - heading, room, ROBOT))
    return hazards


def _slowed(verdict: Verdict, hazards: Iterable[Hazard], travel: Travel, seconds: float) -> Verdict:
    """Slow enough to go on for `seconds` after `travel`, whichever way the robot then faces.

    Turning is never restrained, nor is moving away, so a robot cannot be trapped.
    """
    speed, turn_rate, reason = verdict
    turn = turn_rate * seconds
    right, left = travel.right + max(-turn, 0.0), travel.left + max(turn, 0.0)
    course, spread = (left - right) / 2 + (math.pi if speed < 0 else 0.0), (left + right) / 2
    onward, contrary = (travel.back, travel.forward) if speed < 0 else travel[:2]
    for bearing, room, what in hazards:
        angle = abs(math.remainder(bearing - course, math.tau))
        closing = math.cos(max(angle - spread, 0.0))
        if closing > 1e-9:
            room -= contrary * max(-math.cos(min(angle + spread, math.pi)), 0.0)
            allowed = max(room / closing - onward, 0.0) / seconds
            if allowed < abs(speed):
                speed, reason = math.copysign(allowed, speed), what
    return Verdict(speed, turn_rate, reason)


class Guard:
    """One real robot's guard. `now` is always the local monotonic time, never a peer's stamp."""

    def __init__(
        self, limits: Limits, ranging: Sequence[Ranger] = (), room: Room | None = None
    ) -> None:
        self.limits, self._room = limits, room
        self.armed = self.stopped = False
        #: A reason to hold still that only the guard's node knows of.
        self.veto = ""
        #: Why the pose source has no pose to give, if it knows.
        self.lost = ""
        #: The metres by which the pose may be out.
        self.drift = 0.0
        #: Virtual walls, as the heartbeat gives them: the x, y and radius of each block.
        self.built: Sequence[Sequence[float]] = ()
        self._command: Sequence[float] = (0.0, 0.0)
        self._others: Sequence[Sequence[float]] = ()
        self._odometer = odometer = Odometer(limits.braking, limits.turn_braking)
        self._watch = PoseWatch(odometer, limits.reaction + POSE_DELAY)
        self.rangefinders = {
            ranger.topic: Rangefinder(ranger, odometer, limits.reaction + SCAN_DELAY)
            for ranger in ranging
        }
        self._commanded = self._heartbeat = self._decided = -math.inf
        self._unheard = False

    def arm(self) -> None:
        """Arming also says that the operator has seen to whatever was wrong with the pose."""
        if self._watch.fault:
            self._watch.trust(self._decided)
        for sensor in self.rangefinders.values():
            sensor.start_anew()
        self.armed = not self.stopped

    def disarm(self) -> None:
        self.armed = False

    def stop(self) -> None:
        self.armed, self.stopped = False, True

    def release(self) -> None:
        """The robot stays still until it is armed again."""
        self.stopped = False

    def hear_command(self, now: float, speed: float, turn_rate: float) -> None:
        self._command, self._commanded = (speed, turn_rate), now

    def hear_pose(self, now: float, pose: Sequence[float], odometry: Sequence[float] = ()) -> bool:
        """Whether the pose is believed. Give `odometry` too if the pose is reckoned from it."""
        if not math.isfinite(sum(pose)):
            return False
        # Anyone may move a robot that is not armed, and the watchdog stops that of a late guard.
        in_charge = self.armed and not self.veto and now - self._decided < STALE
        self._watch.hear(now, pose, odometry, in_charge)
        if self._watch.fault and not self._watch.frozen:
            self.armed = False
        return not self._watch.fault

    @property
    def pose_is_frozen(self) -> bool:
        return self._watch.frozen

    @property
    def pose_noise(self) -> float:
        return self._watch.check.noise

    def hear_scan(self, now: float, topic: str, scan: Scan) -> Sweep | None:
        return self.rangefinders[topic].hear(now, scan)

    def hear_operator(self, now: float, others: Sequence[Sequence[float]], age: float = 0) -> None:
        """The other robots are as the heartbeat gives them. `age` is this robot's."""
        self._others, self._heartbeat, self._unheard = others, now, age > UNHEARD

    def objection(self, now: float) -> str:
        """Why the robot may not move at all, or nothing."""
        if self.stopped:
            return "stopped by the operator"
        if self._watch.fault or not self.armed:
            return self._watch.fault or (self.lost if self.lost.endswith(PLACE) else "disarmed")
        if not all(map(math.isfinite, self._command)):
            return "the command is not finite"
        return (
            self.veto
            or self.blindness(now)
            or silence("heartbeat", now - self._heartbeat, OPERATOR_STALE)
            or ("the arena does not hear it" if self._unheard else "")
            or silence("command", now - self._commanded)
        )

    def blindness(self, now: float) -> str:
        """Which of the robot's own senses is missing, or nothing."""
        return self._ranging_silence(now) or self.lost or silence("pose", now - self._watch.heard)

    def _ranging_silence(self, now: float) -> str:
        for topic, sensor in self.rangefinders.items():
            if stale := silence(topic, now - sensor.heard):
                return f"stale {topic}: {sensor.fault}" if sensor.fault else self.lost or stale
        return ""

    def verdict(self, now: float) -> Verdict:
        """What to send to the base. Ask every PERIOD, and after each command."""
        self._odometer.advance(now)
        objection = self.objection(now)
        verdict = Verdict(0.0, 0.0, objection) if objection else self._restrained(now)
        self._odometer.command, self._decided = verdict[:2], now
        return verdict

    def blocks(self, verdict: Verdict) -> bool:
        """Whether something in the way takes most of the speed that was asked for."""
        asked = _clamped(self.limits, self._command).speed
        return verdict.reason in (FENCE, ROBOT, OBSTACLE) and abs(verdict.speed) < abs(asked) / 4

    def way_out(self, now: float) -> float | None:
        """For a robot that something hems in: the heading in which it has most room ahead."""
        if self.objection(now):
            return None
        hazards = self._by_pose(now, _HEMMED_IN)
        for sensor in self.rangefinders.values():
            hazards += self._by_range(sensor, _HEMMED_IN)[0]
        if not hazards or min(room for _, room, _ in hazards) > _HEMMED_IN / 3:
            return None
        bearings, rooms = np.array([hazard[:2] for hazard in hazards]).T
        turns = np.linspace(-math.pi, math.pi, 72, endpoint=False)
        # The room that is left after a short drive each way, with what is in the way counted most.
        left = rooms.clip(0) - 0.05 * np.cos(turns[:, None] - bearings)
        return self._watch.pose[2] + float(turns[(left.min(1) - 0.002 * abs(turns)).argmax()])

    def _restrained(self, now: float) -> Verdict:
        limits = self.limits
        seconds = 2 * PERIOD + limits.max_speed / (2 * limits.braking)
        verdict = self._restrained_by_pose(now, _clamped(limits, self._command), seconds)
        for sensor in self.rangefinders.values():
            travel = Travel.between(sensor.answered, self._odometer.advance(now))
            travel = self._braked(travel, seconds)
            hazards, anywhere = self._by_range(sensor, limits.max_speed * seconds + sum(travel[:2]))
            hazards += [(0.0, anywhere, OBSTACLE), (math.pi, anywhere, OBSTACLE)]
            verdict = _slowed(verdict, hazards, travel, seconds)
        return verdict._replace(speed=0.0) if abs(verdict.speed) < CREEP else verdict

    def _restrained_by_pose(self, now: float, asked: Verdict, seconds: float) -> Verdict:
        watch, stride = self._watch, self.limits.max_speed * seconds
        travel = self._braked(watch.unseen(now), seconds)
        hazards = self._by_pose(now, stride + sum(travel[:2]))
        verdict = _slowed(asked, hazards, travel, seconds)
        if abs(verdict.speed) < min(_PROBE, abs(asked.speed)) and watch.may_probe:
            # The pose may have frozen as a turn ended. Only a short drive can show that it has not.
            probe = asked._replace(speed=min(max(asked.speed, -_PROBE), _PROBE))
            recent = self._braked(watch.recent(now), seconds)
            probe = _slowed(probe, hazards, Travel(*travel[:2], *recent[2:]), seconds)
            verdict = probe._replace(reason=verdict.reason)
            watch.probed += abs(verdict.speed) * min(now - self._decided, PERIOD)
        return verdict

    def _by_pose(self, now: float, reach: float) -> list[Hazard]:
        limits, since = self.limits, now - self._heartbeat
        others = [
            (x, y, strayed(limits, age + since) + sum(drift)) for x, y, age, *drift in self._others
        ]
        doubt = 2 * self.pose_noise + self.drift
        return _around(limits, self._room, self.built, self._watch.pose, others, doubt, reach)

    def _by_range(self, sensor: Rangefinder, reach: float) -> tuple[list[Hazard], float]:
        # What it let into a blind zone would vanish, so that counts as part of the body.
        kept = max(self.limits.radius, sensor.blind) + self.limits.margin
        clearances, anywhere = sensor.clearances(kept, reach)
        return [(bearing, room, OBSTACLE) for bearing, room in clearances], anywhere

    def _braked(self, travel: Travel, seconds: float) -> Travel:
        """With what the base's momentum adds: until it is at rest, and of turning, in `seconds`."""
        forward, back, left, right = (max(ramp.speed, 0.0) for ramp in self._odometer.ramps)
        braking = 2 * self.limits.braking
        more = forward**2 / braking, back**2 / braking, left * seconds / 2, right * seconds / 2
        return Travel(*map(sum, zip(travel, more, strict=True)))


def silence(name: str, age: float, longest: float = STALE) -> str:
    return f"no {name} yet" if age == math.inf else f"stale {name}" if age > longest else ""
