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
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import AT_X, AT_Y, ON, Behaviour, Condition, Part, members
from geese_swarm.sim.simd import (
    WIDTH,
    Real,
    bits_of,
    first_of,
    fused,
    index,
    load,
    lowest_bit,
    subset,
)
from geese_swarm.sim.swarm import Disc, Fit
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.driving import go_straight
from geese_swarm.tasks.parts.zones import learn

#: The rows of `world.sent`: where each sender stood, and the place that it told of.
_FROM_X, _FROM_Y, _TOLD_X, _TOLD_Y = range(4)
#: The fields of `world.box`, which holds all the senders.
_LEFT, _BOTTOM, _RIGHT, _TOP = range(4)
_FEW = 63  # senders, of whom a listener tries all at once. More are put in a grid.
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


@robot_step
def _send(world: Any, robot: int) -> None:
    if world.emission[ON, robot]:
        at, x, y, box = index(world.sending[0]), world.x[robot], world.y[robot], world.box
        world.senders[at], world.sent[_FROM_X, at], world.sent[_FROM_Y, at] = robot, x, y
        world.sent[_TOLD_X, at] = world.emission[AT_X, robot]
        world.sent[_TOLD_Y, at] = world.emission[AT_Y, robot]
        box[_LEFT], box[_BOTTOM] = min(box[_LEFT], x), min(box[_BOTTOM], y)
        box[_RIGHT], box[_TOP] = max(box[_RIGHT], x), max(box[_TOP], y)
        world.sending[0] += 1


@swarm_step
def _fade(world: Any) -> None:
    world.sending[0] = 0
    world.box[_LEFT] = world.box[_BOTTOM] = np.inf
    world.box[_RIGHT] = world.box[_TOP] = -np.inf


@swarm_step
def _list_senders(world: Any) -> None:
    """A grid serves a large swarm, at a cost for each robot that does not grow."""
    for sender in range(world.listed[0]):
        empty_around(world.grid, sender)
    world.listed[0] = world.sending[0] if world.sending[0] > _FEW else 0
    for sender in range(world.listed[0]):
        add(world.grid, sender, world.sent[_FROM_X, sender], world.sent[_FROM_Y, sender])


@vector_step
def _hear(world: Any, robot: Any, bit: int) -> None:
    """Only a robot that heeds signals, and is near the box of senders, looks for one."""
    world.signals[ON][robot] = 0
    x, y, box, reach = world.x[robot], world.y[robot], world.box, world.signal_range
    near = (x > box[_LEFT] - reach) & (x < box[_RIGHT] + reach)
    near = near & (y > box[_BOTTOM] - reach) & (y < box[_TOP] + reach)
    listeners = members(world, robot, near & (world.heeds[robot] & bit != 0))
    while listeners:
        one = index(first_of(robot) + lowest_bit(listeners))
        listeners &= listeners - 1
        sender = _sender(world, one, world.x[one], world.y[one])
        if sender != NOBODY and uniform(world.long_seed[one], _LOSS) >= world.signal_loss:
            world.signals[ON, one] = 1
            world.signals[AT_X, one] = world.sent[_TOLD_X, index(sender)]
            world.signals[AT_Y, one] = world.sent[_TOLD_Y, index(sender)]


@inlined
def _sender(world: Any, robot: int, x: Real, y: Real) -> int:
    if world.listed[0]:
        entry = first_entry(world.grid, x, y)
        while entry != NOBODY and not _reaches(world, index(entry >> 2), robot, x, y):
            entry = world.grid.links[index(entry)]
        return entry >> 2
    near = np.int64(0)
    for at in range(0, world.sending[0], WIDTH):
        dx, dy = load(world.sent[_FROM_X], at) - x, load(world.sent[_FROM_Y], at) - y
        near |= np.int64(bits_of(fused(dx, dx, dy * dy) < world.signal_range**2)) << at
    near &= (1 << world.sending[0]) - 1
    while near and not _reaches(world, index(lowest_bit(near)), robot, x, y):
        near &= near - 1
    return lowest_bit(near) if near else NOBODY


@inlined
def _reaches(world: Any, sender: Any, robot: int, x: Real, y: Real) -> bool:
    from_x, from_y = world.sent[_FROM_X, sender], world.sent[_FROM_Y, sender]
    near = (from_x - x) ** 2 + (from_y - y) ** 2 < world.signal_range**2
    return near & (world.senders[sender] != robot) and in_sight(world.walls, x, y, from_x, from_y)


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
    per_robot = {"senders": 0, "sent": np.zeros(4)}
    conditions = {"on_signals": Condition("it hears a signal", "it hears no signal", "signals")}
    causes = {"on_signals": "sendsignals"}
    fitted = (Fit("signal_range", "signals", "signal_loss"),)
    update = (_fade,)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        kind = settings.zone_names.index(settings.signals)
        self.behaviours = {
            "sendsignals": Behaviour("signalling", "signal", tell(kind), _send),
            "recsignals": Behaviour("listening", "listen", _listen(kind)),
        }
        self.arena_constants = {name: getattr(settings, name) for name in SignalRanges.model_fields}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.signals)

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        return [_list_senders] * (self.settings.agents > _FEW) + [_hear(self.task.bit_of(self))]

    @cached_property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        body, given = self.task.body, self.settings
        side = float(max(body.half_width, body.half_height))
        return {
            "grid": new_grid(given.agents, side, float(given.signal_range)),
            "box": np.array([np.inf, np.inf, -np.inf, -np.inf], F),
            **{name: np.zeros(1, np.int64) for name in ("sending", "listed")},
        }

    def draw(self, world: Any) -> list[Disc]:
        places = world.sent[: _FROM_Y + 1, : world.sending[0]].T.tolist()
        return [Disc("signal", x, y, self.settings.signal_range) for x, y in places]
