"""The `steer` step: from desired velocities to commands that keep clear of walls and robots.

A late base is steered from where it will be when the command takes effect (a Smith predictor), and
a heavy one is never asked for a speed from which it could not stop in time. A heavy one also owes
the rest of each turn that a light one would have made, so that a one-tick state counts.
"""

import math

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.angles import angle_between, turned
from geese_swarm.sim.body import INSTANT, WALL, Body, F, Reals
from geese_swarm.sim.contacts import Contacts, find_neighbours
from geese_swarm.sim.crowd import (
    BRAKE,
    COMMAND,
    DESIRED,
    MEASURED,
    MOVES,
    OWED,
    PENDING,
    PREDICTED,
    REACH,
    WHEELS,
    Crowd,
    load_pair,
    store_pair,
)
from geese_swarm.sim.motion import draw_flaws, go, move_group, ramp, wheel_scale
from geese_swarm.sim.navigation import find_ways, off_the_walls, way_to_wall
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    bits_of,
    broadcast,
    clamp,
    fused,
    load,
    magnitude,
    maximum,
    minimum,
    positive,
    root,
    signed,
    stepped,
    store,
    where,
)


@inlined
def advance(body: Body, crowd: Crowd) -> None:
    """One tick of all the bodies, once their desired velocities are written."""
    look_around(body, crowd)
    draw_flaws(body, crowd)
    for at in range(0, 1 if body.free else len(crowd.x), WIDTH):
        advance_from(body, crowd, at)


@inlined
def advance_from(body: Body, crowd: Crowd, at: int) -> None:
    """16 bodies, or all free points, which face at once where they want to go."""
    if body.free:
        while at < len(crowd.x):
            distance = minimum(load(crowd.rows[REACH], at), broadcast(body.step))
            go(body, crowd.rows, at, distance, *load_pair(crowd.rows, DESIRED, at))
            at = stepped(at, WIDTH)
    else:
        steer(body, crowd, at)
        move_group(body, crowd, at)
        predict(body, crowd.rows, at)


@inlined
def predict(body: Body, rows: Reals, at: int) -> None:
    """Carry 16 measured poses forward through the moves and the turn that are still to come."""
    (x, y), (hx, hy) = load_pair(rows, MEASURED, at), load_pair(rows, MEASURED + 2, at)
    if body.delay:
        whole = int(body.delay)
        distance, turn = load_pair(rows, MOVES + 2 * whole, at)
        distance, turn = distance * (body.delay - F(whole)), turn * (body.delay - F(whole))
        for age in range(whole):
            more = load_pair(rows, MOVES + 2 * age, at)
            distance, turn = distance + more[0], turn + more[1]
        hx, hy = turned(hx, hy, clamp(turn, F(math.tau)))
        x, y = fused(distance, hx, x), fused(distance, hy, y)
        store(rows[PENDING], at, distance)
    if body.turn_acceleration != INSTANT:
        hx, hy = turned(hx, hy, load(rows[OWED], at))
    store_pair(rows, PREDICTED, at, x, y)
    store_pair(rows, PREDICTED + 2, at, hx, hy)


@inlined
def look_around(body: Body, crowd: Crowd) -> None:
    """Once a tick, before any group is steered."""
    if body.has_pose and body.edge == WALL:
        find_neighbours(body, crowd.contacts, crowd.rows[MEASURED:], len(crowd.x))
        for at in range(0, len(crowd.x) if body.walls.present else 0, WIDTH):
            find_ways(body.walls, crowd.rows, at)


@inlined
def steer(body: Body, crowd: Crowd, at: int) -> None:
    """Write the commands of 16 robots."""
    rows = crowd.rows
    if not body.has_pose:
        _follow(body, rows, at)
    elif body.edge == WALL:
        _steer_among(body, rows, at, crowd.contacts)
    else:
        dx, dy = load_pair(rows, DESIRED, at)
        turn, _ = _turn_towards(body, rows, at, dx, dy, broadcast(F(0)))
        store_pair(rows, COMMAND, at, minimum(load(rows[REACH], at), broadcast(body.step)), turn)


@inlined
def _follow(body: Body, rows: Reals, at: int) -> None:
    """Without a pose, the direction is in the robot's own frame. The outer wheel runs at full
    speed, and the inner one at the cosine of the direction's angle.
    """
    dx, dy = load_pair(rows, DESIRED, at)
    distance = minimum(load(rows[REACH], at), (dx + 1) * (F(0.5) * body.step))
    turn = signed((1 - dx) * (F(0.5) * body.turn), dy)
    store_pair(rows, COMMAND, at, distance * (1 - load(rows[BRAKE], at)), turn)


@inlined
def _steer_among(body: Body, rows: Reals, at: int, contacts: Contacts) -> None:
    """16 robots at once: each against its first neighbour, then its second, and so on."""
    (x, y), (dx, dy) = load_pair(rows, MEASURED, at), load_pair(rows, DESIRED, at)
    seen, rounds = load(contacts.seen, at), 0
    push_x = push_y = broadcast(F(0))
    while bits_of(seen > rounds):
        other, there = contacts.neighbours[rounds], seen > rounds
        (ox, oy), (hx, hy) = load_pair(other, 0, at), load_pair(other, 2, at)
        push = _swerve(body, dx, dy, ox - x + body.lead * hx, oy - y + body.lead * hy)
        push_x, push_y = push_x + where(there, push[0], F(0)), push_y + where(there, push[1], F(0))
        rounds += 1
    _choose_turn(body, rows, at, dx + push_x, dy + push_y)
    (hx, hy), clear = load_pair(rows, PREDICTED + 2, at), broadcast(body.sight)
    for place in range(rounds):
        ox, oy = load_pair(contacts.neighbours[place], 0, at)
        clear = where(seen > place, minimum(clear, _room(body, hx, hy, ox - x, oy - y)), clear)
    _choose_distance(body, rows, at, clear)


@inlined
def _swerve(body: Body, dx: Lanes, dy: Lanes, ox: Lanes, oy: Lanes) -> tuple[Lanes, Lanes]:
    """What a neighbour at (ox, oy) adds to a direction. All pass on the same side."""
    apart = root(ox * ox + oy * oy + F(1e-12))
    ox, oy = ox * (F(1) / apart), oy * (F(1) / apart)
    reach = body.sight - body.lead
    urgency = positive(reach - apart) * (F(1) / (reach - F(2) * body.radius - body.gap))
    ahead = positive(ox * dx + oy * dy)
    aside, back = ahead * body.aside, ahead * body.back + body.away
    return urgency * (aside * oy - back * ox), urgency * (F(0) - aside * ox - back * oy)


@inlined
def _choose_turn(body: Body, rows: Reals, at: int, dx: Lanes, dy: Lanes) -> None:
    """Store the turn, the heading after it, and the speed, which falls with the angle left."""
    (x, y), (hx, hy) = load_pair(rows, PREDICTED, at), load_pair(rows, PREDICTED + 2, at)
    if body.walls.present:
        dx, dy = off_the_walls(body, rows, at, dx, dy)
    dx = _off_the_wall(body, body.half_width, x, dx)
    dy = _off_the_wall(body, body.half_height, y, dy)
    farthest = minimum(load(rows[REACH], at), broadcast(body.step))
    to_unit = F(1) / root(fused(dx, dx, dy * dy) + F(1e-12))
    onward = farthest * positive(fused(dx, hx, dy * hy) * to_unit)
    turn, change = _turn_towards(body, rows, at, dx, dy, onward)
    hx, hy = turned(hx, hy, change)
    distance = farthest * positive(fused(dx, hx, dy * hy) * to_unit)
    if body.wheel_step:
        distance = minimum(distance, positive(body.wheel_step - magnitude(turn) * body.half_track))
    store_pair(rows, COMMAND, at, distance, turn)
    store_pair(rows, PREDICTED + 2, at, hx, hy)


@inlined
def _off_the_wall(body: Body, half: Real, place: Lanes, desired: Lanes) -> Lanes:
    near = magnitude(place) > half - (body.radius + body.gap + F(2) * body.step)
    return where(
        near, signed(maximum(magnitude(desired), broadcast(F(0.3))), F(0) - place), desired
    )


@inlined
def _turn_towards(
    body: Body, rows: Reals, at: int, dx: Lanes, dy: Lanes, distance: Lanes
) -> tuple[Lanes, Lanes]:
    """The turn to command, and how far from the predicted heading that will leave the body.

    The turn shares the wheels' speed with the `distance` that the robot would like to drive.
    """
    hx, hy = load_pair(rows, PREDICTED + 2, at)
    decided = clamp(angle_between(hx, hy, dx, dy), body.turn)
    if body.wheel_step:
        decided = decided * wheel_scale(body, distance, decided)
    if body.turn_acceleration == INSTANT:
        store(rows[OWED], at, broadcast(F(0)))
        return decided, decided
    before = load(rows[OWED], at)
    owed = clamp(before + decided, F(math.pi))
    turn = clamp(_stoppable(owed, body.turn_acceleration), body.turn)
    if body.wheel_step:
        turn = turn * wheel_scale(body, distance, turn)
    made = ramp(load(rows[WHEELS + 1], at), turn, body.turn_acceleration)[1]
    store(rows[OWED], at, owed - made)
    return turn, made - before


@inlined
def _room(body: Body, hx: Lanes, hy: Lanes, ox: Lanes, oy: Lanes) -> Lanes:
    """Half of the way to a neighbour, who may take the other half."""
    apart = root(ox * ox + oy * oy)
    doubt = F(0.25) if body.reserve else F(0)  # a guard is unsure of a turning robot's heading
    closing = positive((ox * hx + oy * hy) * (F(1) - doubt) + apart * doubt)
    half = positive(apart - (F(2) * body.radius + body.gap)) * F(0.5)
    return (half * apart + F(1e-12) * body.sight) / (closing + F(1e-12))  # `sight`, if not closing


@inlined
def _choose_distance(body: Body, rows: Reals, at: int, clear: Lanes) -> None:
    (x, y), (hx, hy) = load_pair(rows, PREDICTED, at), load_pair(rows, PREDICTED + 2, at)
    free = clear - load(rows[PENDING], at)
    if body.walls.present:
        free = minimum(free, way_to_wall(body, rows, at))
    for half, place, heading in (body.half_width, x, hx), (body.half_height, y, hy):
        to_wall = (half - body.radius - body.gap - magnitude(place)) / magnitude(heading)
        free = where(place * heading > F(0), minimum(free, to_wall), free)
    distance = minimum(load(rows[COMMAND], at), _stoppable(positive(free), body.acceleration))
    if body.reserve:  # or the guard would brake it, unknown to the model
        distance = minimum(distance, positive(free + load(rows[PENDING], at)) / body.reserve)
    store(rows[COMMAND], at, distance * (1 - load(rows[BRAKE], at)))


@inlined
def _stoppable(way: Lanes, acceleration: Real) -> Lanes:
    """The speed that covers `way` in one tick of going on, and then braking to rest."""
    if acceleration == INSTANT:
        return way
    return (way + way) / (root(magnitude(way) * (F(2) / acceleration) + F(1)) + F(1))
