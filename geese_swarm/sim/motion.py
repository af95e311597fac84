"""The `move` step: from commands to poses, with inertia, delay, slip and a noisy tracker.

The wheels answer a command at once, within their limits, and the body makes that move `delay`
later. That is the same as a late command, and it tells a robot which moves are still to come.
"""

import math

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import draw
from geese_swarm.sim.angles import turned
from geese_swarm.sim.body import INSTANT, WALL, WRAP, Body, F, Reals
from geese_swarm.sim.crowd import (
    COMMAND,
    FAILED,
    MEASURED,
    MOVES,
    SLIP,
    TRUE,
    WHEELS,
    Crowd,
    fill_with_normals,
    load_pair,
    store_pair,
)
from geese_swarm.sim.navigation import out_of_walls
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    broadcast,
    clamp,
    fused,
    load,
    magnitude,
    maximum,
    signed,
    where,
)

_WHEEL_DRAWS = 1 << 40  # far from the draws of the start, in the same stream
_OF_WHEELS, _OF_TRACKER = range(2)  # the rows of a crowd's noise


@inlined
def move(body: Body, crowd: Crowd) -> None:
    """All agents carry out their commands together."""
    draw_flaws(body, crowd)
    for at in range(0, len(crowd.x), WIDTH):
        move_group(body, crowd, at)


@inlined
def draw_flaws(body: Body, crowd: Crowd) -> None:
    """Once a tick, before any group moves."""
    for agent in range(len(crowd.x) if body.failed else 0):
        crowd.rows[FAILED, agent] = 0
    for number in range(body.failed):
        crowd.rows[FAILED, failed_agent(body, len(crowd.x), crowd.seed, number)] = 1
    if body.wheel_noise:
        fill_with_normals(crowd.noise[_OF_WHEELS], draw(~crowd.seed, crowd.moves[0] + _WHEEL_DRAWS))
    crowd.moves[0] += 1
    if body.pose_noise or body.heading_noise:
        fill_with_normals(crowd.noise[_OF_TRACKER], draw(crowd.seed, -crowd.moves[0] - 1))


@inlined
def move_group(body: Body, crowd: Crowd, at: int) -> None:
    rows, noise, columns = crowd.rows, crowd.noise[_OF_WHEELS], crowd.rows.shape[1]
    if body.failed:
        (distance, turn), working = load_pair(rows, COMMAND, at), 1 - load(rows[FAILED], at)
        store_pair(rows, COMMAND, at, distance * working, turn * working)
    distance, turn = respond(body, rows, at)
    if body.slip:
        left, right = load_pair(rows, SLIP, at)
        distance, turn = _slipped(left, right, body.slip, body.radius or body.step, distance, turn)
    if body.wheel_noise:
        left, right = load(noise, at), load(noise, columns + at)
        distance, turn = _slipped(left, right, body.wheel_noise, body.half_track, distance, turn)
    hx, hy = load_pair(rows, TRUE + 2, at)
    go(body, rows, at, distance, *turned(hx, hy, turn))
    _measure(body, crowd, at)


@inlined
def go(body: Body, rows: Reals, at: int, distance: Lanes, hx: Lanes, hy: Lanes) -> None:
    """16 agents go along these headings, within the world's edges."""
    x, y = load_pair(rows, TRUE, at)
    x, hx = _bounded(body, body.half_width, fused(distance, hx, x), hx)
    y, hy = _bounded(body, body.half_height, fused(distance, hy, y), hy)
    if body.walls.present:
        x, y = out_of_walls(body, x, y)
    store_pair(rows, TRUE, at, x, y)
    store_pair(rows, TRUE + 2, at, hx, hy)


@inlined
def failed_agent(body: Body, count: int, seed: int, number: int) -> int:
    return (draw(~seed, -5) % count + number * count // body.failed) % count


@inlined
def respond(body: Body, rows: Reals, at: int) -> tuple[Lanes, Lanes]:
    """Give 16 agents' wheels their commands. Returns the distance and the turn that are due now."""
    (distance, turn), (speed, spin) = load_pair(rows, COMMAND, at), load_pair(rows, WHEELS, at)
    distance, turn = clamp(distance, body.step), clamp(turn, body.turn)
    if body.wheel_step:
        scale = wheel_scale(body, distance, turn)
        distance, turn = distance * scale, turn * scale
    speed, distance = ramp(speed, distance, body.acceleration)
    spin, turn = ramp(spin, turn, body.turn_acceleration)
    store_pair(rows, WHEELS, at, speed, spin)
    if not body.delay:
        return distance, turn
    whole = int(body.delay)
    for age in range(whole, -1, -1):
        store_pair(rows, MOVES + 2 * age + 2, at, *load_pair(rows, MOVES + 2 * age, at))
    store_pair(rows, MOVES, at, distance, turn)
    new, old = load_pair(rows, MOVES + 2 * whole, at), load_pair(rows, MOVES + 2 * whole + 2, at)
    part = broadcast(body.delay - F(whole))
    return fused(part, old[0] - new[0], new[0]), fused(part, old[1] - new[1], new[1])


@inlined
def wheel_scale(body: Body, distance: Lanes, turn: Lanes) -> Lanes:
    """The factor on both that keeps the outer wheel within its limit, and the arc the same."""
    limit = broadcast(body.wheel_step)
    return limit / maximum(magnitude(distance) + magnitude(turn) * body.half_track, limit)


@inlined
def ramp(speed: Lanes, wanted: Lanes, acceleration: Real) -> tuple[Lanes, Lanes]:
    """The speed after a tick of closing in on the wanted one, and the mean speed in that tick."""
    if acceleration == INSTANT:
        return wanted, wanted
    change = clamp(wanted - speed, acceleration)
    return speed + change, speed + change - change * magnitude(change) * (F(0.5) / acceleration)


@inlined
def _slipped(
    left: Lanes, right: Lanes, sd: Real, half_track: Real, distance: Lanes, turn: Lanes
) -> tuple[Lanes, Lanes]:
    """The move when each wheel's gain is off by so many standard deviations."""
    gain, skew = (left + right) * (sd / F(2)) + F(1), (right - left) * (sd / F(2))
    veer = gain * turn + skew / half_track * distance
    # On a very narrow track it could be more than the circle that `turned` allows.
    return gain * distance + skew * half_track * turn, clamp(veer, F(math.tau))


@inlined
def _bounded(body: Body, half: Real, place: Lanes, heading: Lanes) -> tuple[Lanes, Lanes]:
    """Along one axis: a robot slides along a wall, and a point bounces or wraps."""
    if body.edge == WALL:
        return clamp(place, half - body.radius), heading
    outside, span = magnitude(place) > half, signed(broadcast(F(2) * half), place)
    if body.edge == WRAP:
        return where(outside, place - span, place), heading
    return where(outside, span - place, place), where(outside, F(0) - heading, heading)


@inlined
def _measure(body: Body, crowd: Crowd, at: int) -> None:
    rows, noise, columns = crowd.rows, crowd.noise[_OF_TRACKER], crowd.rows.shape[1]
    (x, y), (hx, hy) = load_pair(rows, TRUE, at), load_pair(rows, TRUE + 2, at)
    if body.pose_noise:
        x = x + load(noise, at) * body.pose_noise
        y = y + load(noise, columns + at) * body.pose_noise
    if body.heading_noise:
        hx, hy = turned(hx, hy, load(noise, 2 * columns + at) * body.heading_noise)
    store_pair(rows, MEASURED, at, x, y)
    store_pair(rows, MEASURED + 2, at, hx, hy)
