"""What a base may have done with its commands, and whether its pose agrees."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

DISAGREES = "the pose does not follow the commands"

#: The least and the most of a commanded speed that a sound base makes.
_LEAST_GAIN, _MOST_GAIN = 0.4, 1.5
#: What a sound pose may show unasked, in a second: metres, and radians from a drifting gyro.
_DRIFT, _TURN_DRIFT = 0.002, 0.03
#: Sideways metres for each metre driven, from a heading that is 20 degrees out.
_CRAB = 0.35
#: Metres along and aside for each radian turned, from markers that are not over the axle.
_SWING_ALONG, _SWING_ASIDE = 0.015, 0.07
_TURN_TOLERANCE = 0.45  # radians
_MOST_NOISE = 0.03  # the sd in metres past which noise is no excuse
_MEMORY = 8.0  # seconds, more than the longest lag

#: What it means when the pose passes each of `Totals.bounds`.
_FAULTS = (
    "it went farther forwards than it was told; check the pose's units",
    "it went backwards or fell short; check the pose's heading and units, and the wheels",
    *["it went sideways; check the pose's heading and axes"] * 2,
    *["it turned otherwise than it was told; check the pose's axes, and whose pose it is"] * 2,
)


class Totals(NamedTuple):
    """Sums over every command so far, in metres and radians. Only their differences count."""

    time: float
    forward: float  # the most that the base may have gone each way
    back: float
    left: float
    right: float
    bounds: tuple[float, ...]  # the most that a sound pose shows: along, aside, turn, each + and -


class Ramp:
    """The fastest that a base may be going one way: it starts at once, and brakes slowly."""

    def __init__(self, braking: float) -> None:
        self.braking, self.speed = braking, 0.0

    def advance(self, command: float, seconds: float) -> float:
        """The most that it covers meanwhile, which is negative if it surely goes the other way."""
        before = max(self.speed, command)
        self.speed = max(self.speed - self.braking * seconds, command)
        return (before + self.speed) / 2 * seconds


class Odometer:
    """Adds up commands, for every base that is at least as nimble as the two limits say."""

    def __init__(self, braking: float, turn_braking: float) -> None:
        self.command = 0.0, 0.0
        #: Forward, back, left and right.
        self.ramps = Ramp(braking), Ramp(braking), Ramp(turn_braking), Ramp(turn_braking)
        self._history: deque[Totals] = deque()

    def advance(self, now: float) -> Totals:
        history = self._history
        if not history:
            history.append(Totals(now, 0.0, 0.0, 0.0, 0.0, (0.0,) * 6))
        last, (speed, turn_rate) = history[-1], self.command
        if (seconds := now - last.time) <= 0:
            return last
        commands = speed, -speed, turn_rate, -turn_rate
        moves = [ramp.advance(c, seconds) for ramp, c in zip(self.ramps, commands, strict=True)]
        most = [move * (_MOST_GAIN if move > 0 else _LEAST_GAIN) for move in moves]
        driven, turned = max(moves[:2]), max(moves[2:])
        along = _DRIFT * seconds + _SWING_ALONG * turned
        aside = _DRIFT * seconds + _SWING_ASIDE * turned + _CRAB * driven
        turn = _TURN_DRIFT * seconds + driven  # unequal wheels bend a straight line
        steps = most[0] + along, most[1] + along, aside, aside, most[2] + turn, most[3] + turn
        forward, back, left, right = (a + max(b, 0) for a, b in zip(last[1:5], moves, strict=True))
        bounds = tuple(map(sum, zip(last.bounds, steps, strict=True)))
        history.append(Totals(now, forward, back, left, right, bounds))
        while history[1].time < now - _MEMORY:
            history.popleft()
        return history[-1]

    def since(self, moment: float) -> list[Totals]:
        """The newest first, back to the one that held at that moment."""
        found = []
        for totals in reversed(self._history):
            found.append(totals)
            if totals.time <= moment:
                break
        return found


class MotionCheck:
    """Holds the motion that a pose reports against the odometer's bounds, as six CUSUM tests.

    It has no window to creep through, and forgives any lag up to `lag`, however that varies.
    """

    def __init__(self, odometer: Odometer, lag: float) -> None:
        self._odometer, self._lag = odometer, lag
        self._variance = 0.005**2
        self._last: Sequence[float] = ()
        self._seen: deque[tuple[float, ...]] = deque(maxlen=3)  # time, along, aside, turn
        self.forgive()

    @property
    def noise(self) -> float:
        """The sd of the position. Wheels cannot go sideways, so such steps measure it."""
        return math.sqrt(self._variance)

    @property
    def tolerance(self) -> float:
        return 0.025 + 6 * self.noise

    def forgive(self) -> None:
        """Judge only what happens from now on."""
        self._least = [math.inf] * 6
        self._seen.clear()

    def hear(self, now: float, pose: Sequence[float]) -> tuple[str, bool]:
        """What is wrong, if anything, and whether it is the heading that is."""
        last, self._last = self._last or pose, pose
        turn = math.remainder(pose[2] - last[2], math.tau)
        dx, dy, course = pose[0] - last[0], pose[1] - last[1], last[2] + turn / 2
        along = dx * math.cos(course) + dy * math.sin(course)
        aside = dy * math.cos(course) - dx * math.sin(course)
        self._variance += 0.03 * (min(aside**2 / 2, (3 * self.noise + 1e-3) ** 2) - self._variance)
        self._variance = min(self._variance, _MOST_NOISE**2)
        _, *before = self._seen[-1] if self._seen else (now, 0.0, 0.0, 0.0)
        self._seen.append((now, before[0] + along, before[1] + aside, before[2] + turn))
        if len(self._seen) < 3:
            return "", False

        _, *seen = (sorted(three)[1] for three in zip(*self._seen, strict=True))  # no outliers
        window = self._odometer.since(self._seen[0][0] - self._lag)
        for test, bounds in enumerate(zip(*(totals.bounds for totals in window), strict=True)):
            shown, turning = seen[test // 2] * (-1 if test % 2 else 1), test >= 4
            self._least[test] = min(self._least[test], shown - min(bounds))
            excess = shown - max(bounds) - self._least[test]
            if excess > (_TURN_TOLERANCE if turning else self.tolerance):
                return _FAULTS[test], turning
        return "", False


class Drift(NamedTuple):
    """The most that odometry's pose may be out, since something last vouched for it.

    Its errors are mostly of scale and of a gyro's bias, which cancel when a robot drives back.
    So they are added up as vectors, and only a tenth of the scale's error along the path.
    """

    radians: float = 0.0
    scaled: tuple[float, float] = (0.0, 0.0)
    bent: tuple[float, float] = (0.0, 0.0)
    wandered: float = 0.0

    @property
    def metres(self) -> float:
        return math.hypot(*self.scaled) + math.hypot(*self.bent) + self.wandered

    def after(self, dx: float, dy: float, radians: float, share: float) -> "Drift":
        """After a step whose length may be out by this share, and its turn by these radians."""
        radians += self.radians
        scaled = self.scaled[0] + share * dx, self.scaled[1] + share * dy
        bent = self.bent[0] + radians * dx, self.bent[1] + radians * dy
        return Drift(radians, scaled, bent, self.wandered + share / 10 * math.hypot(dx, dy))


class Travel(NamedTuple):
    """The most that a robot may have gone and turned since a reading was true."""

    forward: float = 0.0
    back: float = 0.0
    left: float = 0.0
    right: float = 0.0

    @classmethod
    def between(cls, then: Totals, now: Totals) -> "Travel":
        return cls(*(after - before for before, after in zip(then[1:5], now[1:5], strict=True)))


class PoseWatch:
    """A robot's pose, and how far it can be trusted."""

    def __init__(self, odometer: Odometer, lag: float) -> None:
        self._odometer, self._lag = odometer, lag
        self.check = MotionCheck(odometer, lag)
        self.pose: Sequence[float] = ()
        self.heard = self._checked = -math.inf
        #: Why the pose is not believed, or nothing.
        self.fault = ""
        #: Whether it is a tracker's that stands still, and so will be right again once it moves.
        self.frozen = self._heading_froze = False
        #: Metres that the guard has let the robot drive on trust, since the pose last changed.
        self.probed = 0.0
        # The pose, and the commands that it had surely answered, when it last moved and turned.
        self._moved: tuple[Sequence[float], Totals]
        self._turned: tuple[Sequence[float], Totals]

    def forgive(self) -> None:
        self.fault, self.frozen = "", False
        self.check.forgive()

    def trust(self, now: float) -> None:
        """The operator vouches for the pose."""
        self.forgive()
        if self.pose:
            self._moved = self._turned = self.pose, self._answered(now)

    def hear(
        self, now: float, pose: Sequence[float], odometry: Sequence[float], judged: bool
    ) -> None:
        """`odometry` is what the pose is reckoned from, if it is, and is judged in its place."""
        gap, first, self.pose, self.heard = now - self.heard, not self.pose, pose, now
        if first:
            self.trust(now)
        if now - self._checked < 0.035:  # motion capture is far faster than a base
            return
        self._checked, answered = now, self._answered(now)
        shift = math.dist(pose[:2], self._moved[0][:2])
        turn = abs(math.remainder(pose[2] - self._turned[0][2], math.tau))
        if self.frozen:
            if turn > _TURN_TOLERANCE if self._heading_froze else shift > 2 * self.check.tolerance:
                self.trust(now)
        elif shift > 0.01 + 5 * self.check.noise:
            self._moved = self._turned = pose, answered
            self.probed = 0.0
        elif turn > 0.15:
            self._turned, self.probed = (pose, answered), 0.0
        if not judged or (gap > self._lag and self._turned[0] is pose):  # by an unknown path
            self.check.forgive()
        fault, turning = self.check.hear(now, odometry or pose)
        if fault and not self.fault:
            changed = (self._turned if turning else self._moved)[1].time + self._lag
            still = now - changed > self._lag
            self.frozen, self._heading_froze = still and not odometry, turning
            cause = "it stands still; its source has frozen, or the wheels are blocked"
            self.fault = f"{DISAGREES}: {cause if still else fault}"

    @property
    def may_probe(self) -> bool:
        """Whether a sound pose might not yet show what has been `probed`."""
        return self.probed < 0.035 + 5 * self.check.noise

    def recent(self, now: float) -> Travel:
        """What even a sound pose does not show yet."""
        totals = self._odometer.advance(now)
        return Travel.between(self._odometer.since(self.heard - self._lag)[-1], totals)

    def unseen(self, now: float) -> Travel:
        """What the pose does not show yet. If it freezes, that grows, and so it cannot mislead."""
        totals = self._odometer.advance(now)
        recent = self.recent(now)
        (place, moved), (_, turned) = self._moved, self._turned
        shown = math.dist(place[:2], self.pose[:2])
        forward, back, _, _ = Travel.between(moved, totals)
        _, _, left, right = Travel.between(turned, totals)
        return Travel(max(forward - shown, recent[0]), max(back - shown, recent[1]), left, right)

    def _answered(self, now: float) -> Totals:
        self._odometer.advance(now)
        return self._odometer.since(now - self._lag)[-1]
