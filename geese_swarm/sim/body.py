"""An agent's size and limits as the kernels take them, and where agents start."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.core.streams import uniform
from geese_swarm.rooms import Position, Room
from geese_swarm.sim.routes import walls_of
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.simd import Real
from geese_swarm.sim.walls import Walls, in_sight, reachable

EDGES = ("wall", "reflect", "wrap")
WALL, REFLECT, WRAP = range(3)

F = np.float32
Reals = NDArray[np.float32]

#: The acceleration of a body without inertia.
INSTANT = F(1e30)
_GAP_IN_STEPS = 1.25
_SLUGGISH_TICKS = 3  # from a pose to turning at full rate
#: How robots avoid each other: how far they look and their `lead`, in steps, and their three gains.
#: With a nimble one's, a sluggish one would swing from side to side. One under a guard looks so far
#: for each tick of its reserve.
_NIMBLE = np.array([3, 0, 1, 1, 0.5])
_SLUGGISH = np.array([10, 3, 0.22, 0.72, 0.27])
_GUARDED = np.array([4.2, 2, 0.08, 0.85, 0.17])
#: Seconds that a guard allows beyond its reaction: for a pose's age, a verdict and braking.
_GUARD_LAG = 0.55
_PITCH = 1.4  # of the start's spiral, in which neighbours are 1.54 pitches apart or more


class Body(NamedTuple):
    """In lengths, radians and ticks. Between walls it is a robot; elsewhere, a point."""

    edge: int
    free: bool  # a point without any of the flaws below
    has_pose: bool  # without one it cannot steer round things, and it bumps into them
    failed: int  # how many of the swarm stand still
    half_width: Real
    half_height: Real
    radius: Real
    step: Real  # the farthest move in a tick
    turn: Real  # the widest turn in a tick
    half_track: Real
    wheel_step: Real  # the farthest that a wheel rolls in a tick; 0: no limit
    gap: Real  # the clearance that steering keeps from walls and other bodies
    sight: Real  # neighbours farther than this, centre to centre, do not affect steering
    lead: Real  # how far ahead of a neighbour it expects that one to be
    aside: Real  # how hard a neighbour in its way pushes it aside, and back, and any one away
    back: Real
    away: Real
    reserve: Real  # ticks for which its way must be clear, for a guard to let it pass
    delay: Real
    acceleration: Real
    turn_acceleration: Real
    slip: Real
    wheel_noise: Real
    pose_noise: Real
    heading_noise: Real
    walls: Walls

    @classmethod
    def of(
        cls, world: WorldSettings, room: Room | None = None, places: Sequence[Position] = ()
    ) -> "Body":
        """`room` and `places` are as a task gives them."""
        period = world.period
        step, delay = world.max_speed * period, world.delay / period
        limits = world.max_acceleration, world.max_turn_acceleration
        acceleration, turn_acceleration = (
            float(INSTANT) if limit is None else limit * period**2 for limit in limits
        )
        radius, turn, wheel_step, gap, sight = 0.0, math.pi, 0.0, 0.0, 0.0
        reserve = world.guard_reaction and (world.guard_reaction + _GUARD_LAG) / period
        ahead, lead, *gains = _NIMBLE
        if world.edge == "wall":
            radius, turn = world.robot_radius, min(world.max_turn_rate * period, math.pi)
            wheel_step = (world.max_wheel_speed or 0.0) * period
            gap, stopping = _GAP_IN_STEPS * step, step * delay + step**2 / (2 * acceleration)
            caution = min((delay + turn / turn_acceleration) / _SLUGGISH_TICKS, 1.0)
            ahead, lead, *gains = _NIMBLE + caution * (_SLUGGISH - _NIMBLE)
            ahead = ahead * step + 2 * stopping
            if reserve:
                reach, lead, *gains = _GUARDED
                ahead = max(ahead, (reach * reserve + lead) * step)
            sight = 2 * radius + gap + ahead
        halves = world.width / 2, world.height / 2
        if room and world.map:  # out of the way
            halves = (max(map(abs, room.bounds)) + 2 * sight,) * 2
        sizes = *halves, radius, step, turn, world.track / 2, wheel_step, gap, sight
        flaws = world.slip, world.wheel_noise, world.pose_noise, world.heading_noise
        lag = lead * step, *gains, reserve, delay, acceleration, turn_acceleration
        reals = map(F, (*sizes, *lag, *flaws))
        free = world.edge != "wall" and not any((world.failed, delay, *limits, *flaws))
        walls = walls_of(room, radius, tuple(places))
        return cls._make(
            [EDGES.index(world.edge), free, world.has_pose, world.failed, *reals, walls]
        )


def huddle_width(count: int, radius: float, step: float) -> float:
    """The room that `huddled_start` needs between walls."""
    return 2 * (radius + _GAP_IN_STEPS * step) * (_PITCH * math.sqrt(count) + 1)


@kernel
def huddled_start(body: Body, count: int, episode: int) -> Floats:
    """Poses with random headings: at home for points, in a sunflower spiral round it for robots.

    Places that are in or behind a wall are left out. Raises ValueError if too few remain.
    """
    poses, walls, clear = np.zeros((count, 3)), body.walls, body.radius + body.gap
    agent = 0
    for spot in range(8 * count + 50):
        x, y = walls.home_x, walls.home_y
        if clear:
            far, bearing = _PITCH * clear * np.sqrt(spot + 0.5), spot * np.pi * (3 - np.sqrt(5))
            x, y = F(x + far * np.cos(bearing)), F(y + far * np.sin(bearing))
            inside = abs(x) <= body.half_width - clear and abs(y) <= body.half_height - clear
            in_reach = reachable(walls, x, y) and in_sight(walls, walls.home_x, walls.home_y, x, y)
            if not (inside and in_reach):
                continue
        poses[agent, 0], poses[agent, 1] = x, y
        poses[agent, 2] = (2 * uniform(~episode, agent) - 1) * np.pi
        agent += 1
        if agent == count:
            return poses
    raise ValueError("the robots do not fit round the place where they start")
