"""Signals: for one tick, a robot tells those in range where it believes a zone to lie."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Needs, Settings
from geese_swarm.core.streams import stream, uniform
from geese_swarm.sim.body import F
from geese_swarm.sim.grid import NOBODY, add, empty_around, first_entry, new_grid
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step, whole_group
from geese_swarm.sim.part import AT_X, AT_Y, ON, Behaviour, Condition, Part, members
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    append_lanes,
    bits_of,
    broadcast,
    fused,
    index,
    lanes_in,
    load,
    lowest_bit,
    minimum,
    smallest,
    stepped,
    where,
)
from geese_swarm.sim.swarm import Disc, Fit
from geese_swarm.sim.walls import FAR, in_sight
from geese_swarm.tasks.parts.driving import go_straight
from geese_swarm.tasks.parts.zones import learn

#: The rows of `world.sent`: where each robot sent from, or FAR, and the place that it told of.
_FROM_X, _FROM_Y, _TOLD_X, _TOLD_Y = range(4)
#: The fields of `world.box`, outside which no signal is heard.
_LEFT, _BOTTOM, _RIGHT, _TOP = range(4)
_FEW = 128  # robots, all of whom a listener tries. In a larger swarm, senders are put in a grid.
_LOSS = stream("signals")


@vector_step
def tell(world: Any, robot: Any, kind: int) -> None:
    """Go straight on, and emit the zone's place if it is known."""
    go_straight(world, robot)
    world.emission[ON][robot] = world.knows[kind][robot]
    world.emission[AT_X][robot] = world.place_x[kind][robot]
    world.emission[AT_Y][robot] = world.place_y[kind][robot]


@inlined
def believe(world: Any, robot: Any, kind: int, beacon: Any) -> None:
    """Go straight on, and learn the place that a beacon tells of. Its own senses come first."""
    go_straight(world, robot)
    told = subset(robot, (beacon[ON][robot] > 0) & (world.on_zone[kind][robot] == 0))
    learn(world, told, kind, beacon[AT_X][robot], beacon[AT_Y][robot])


@vector_step
def _listen(world: Any, robot: Any, kind: int) -> None:
    believe(world, robot, kind, world.signals)


@swarm_step
def _send(world: Any, signalling: int) -> None:
    left = bottom = right = top = broadcast(FAR)  # the last two with their signs changed
    at = 0
    while at < world.robots:
        robot, at = whole_group(at), stepped(at, WIDTH)
        sends = (world.behaviour[robot] == signalling) & (world.emission[ON][robot] > 0)
        sends = lanes_in(np.uint16(members(world, robot, sends)))
        x, y = world.x[robot], world.y[robot]
        world.sent[_FROM_X][robot], world.sent[_FROM_Y][robot] = where(sends, x, FAR), y
        world.sent[_TOLD_X][robot] = world.emission[AT_X][robot]
        world.sent[_TOLD_Y][robot] = world.emission[AT_Y][robot]
        left, bottom = _lower(sends, x, left), _lower(sends, y, bottom)
        right, top = _lower(sends, 0 - x, right), _lower(sends, 0 - y, top)
    box, reach = world.box, world.signal_range
    box[_LEFT], box[_BOTTOM] = smallest(left) - reach, smallest(bottom) - reach
    box[_RIGHT], box[_TOP] = reach - smallest(right), reach - smallest(top)


@inlined
def _lower(counts: Lanes, value: Lanes, lowest: Lanes) -> Lanes:
    return where(counts, minimum(value, lowest), lowest)


@swarm_step
def _list_senders(world: Any) -> None:
    """A grid serves a large swarm, at a cost for each robot that does not grow."""
    for sender in world.senders[: world.listed[0]]:
        empty_around(world.grid, sender)
    count, x, y = 0, world.sent[_FROM_X], world.sent[_FROM_Y]
    for at in range(0, world.robots if world.robots > _FEW else 0, WIDTH):
        count = append_lanes(world.senders, count, at, load(x, at) < FAR)
    for sender in world.senders[:count]:
        add(world.grid, sender, x[index(sender)], y[index(sender)])
    world.listed[0] = count


@vector_step
def _find_listeners(world: Any, robot: Any, bit: int) -> None:
    """Only a robot that heeds signals, and is in the box, looks for a sender."""
    x, y, box = world.x[robot], world.y[robot], world.box
    near = (x > box[_LEFT]) & (x < box[_RIGHT]) & (y > box[_BOTTOM]) & (y < box[_TOP])
    world.signals[ON][robot], world.listening[robot] = 0, near & (world.heeds[robot] & bit != 0)


@robot_step
def _hear(world: Any, robot: int) -> None:
    sender = _sender(world, robot, world.x[robot], world.y[robot])
    if sender != NOBODY and uniform(world.long_seed[robot], _LOSS) >= world.signal_loss:
        world.signals[ON, robot] = 1
        world.signals[AT_X, robot] = world.sent[_TOLD_X, index(sender)]
        world.signals[AT_Y, robot] = world.sent[_TOLD_Y, index(sender)]


@inlined
def _sender(world: Any, robot: int, x: Real, y: Real) -> int:
    if world.robots > _FEW:
        entry = first_entry(world.grid, x, y)
        while entry != NOBODY and not _reaches(world, index(entry >> 2), robot, x, y):
            entry = world.grid.links[index(entry)]
        return entry >> 2
    for first in range(0, world.robots, 64):  # as many as one word has bits
        near, at = np.int64(0), first
        while at < min(world.robots, first + 64):
            dx, dy = load(world.sent[_FROM_X], at) - x, load(world.sent[_FROM_Y], at) - y
            near |= np.int64(bits_of(fused(dx, dx, dy * dy) < world.signal_range**2)) << at - first
            at = stepped(at, WIDTH)
        while near:
            sender, near = first + lowest_bit(near), near & (near - 1)
            if _reaches(world, index(sender), robot, x, y):
                return sender
    return NOBODY


@inlined
def _reaches(world: Any, sender: Any, robot: int, x: Real, y: Real) -> bool:
    from_x, from_y = world.sent[_FROM_X, sender], world.sent[_FROM_Y, sender]
    near = (from_x - x) ** 2 + (from_y - y) ** 2 < world.signal_range**2
    return near & (sender != robot) and in_sight(world.walls, x, y, from_x, from_y)


_USED = Needs("task.signals", lambda config: getattr(config.task, "signals", True))


class SignalRanges(Settings):
    signal_range: Annotated[float, _USED] = Field(2.0, ge=0, le=1e6)
    signal_loss: Annotated[float, _USED] = Field(0.0, ge=0, le=1)  # the share that is not heard


class SignalSettings(SignalRanges):
    signals: str | None = None  # the zone that they tell of


class Signals(Part):
    Settings = SignalSettings
    optional = True
    needed_by = "on_signals", "recsignals"
    beacons = ("signals",)
    readings = {"signals": np.zeros(3)}
    per_robot = {"listening": 0, "sent": np.full(4, FAR)}
    conditions = {"on_signals": Condition("it hears a signal", "it hears no signal", "signals")}
    causes = {"on_signals": "sendsignals"}
    fitted = (Fit("signal_range", "signals", "signal_loss"),)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        kind = settings.zone_names.index(settings.signals)
        self.behaviours = {
            "sendsignals": Behaviour("signalling", "signal", tell(kind)),
            "recsignals": Behaviour("listening", "listen", _listen(kind)),
        }
        self.arena_constants = {name: getattr(settings, name) for name in SignalRanges.model_fields}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.signals)

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        steps = [_find_listeners(self.task.bit_of(self)), _hear.where("listening")]
        return [_list_senders, *steps]

    @property
    def update(self) -> list[Any]:  # type: ignore[override]
        signalling = self.task.states.index("sendsignals")
        return [_send(signalling)._replace(needs=1 << signalling)]

    @cached_property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        body, given = self.task.body, self.settings
        side = float(max(body.half_width, body.half_height))
        return {
            "grid": new_grid(given.agents, side, float(given.signal_range)),
            "senders": np.zeros(given.agents + WIDTH, np.int32),
            "box": np.array([np.inf, np.inf, -np.inf, -np.inf], F),
            "listed": np.zeros(1, np.int64),
        }

    def draw(self, world: Any) -> list[Disc]:
        places = world.sent[: _FROM_Y + 1, world.sent[_FROM_X] < FAR].T.tolist()
        return [Disc("signal", x, y, self.settings.signal_range) for x, y in places]
