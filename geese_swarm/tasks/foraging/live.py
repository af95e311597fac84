"""Foraging tick by tick: the same kernels, with the arena and each agent apart."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.core.task import Floats
from geese_swarm.sim.body import F
from geese_swarm.sim.crowd import huddled_start
from geese_swarm.sim.grid import NOBODY
from geese_swarm.sim.swarm import Arena, Disc, Intent, Percept, SwarmTask
from geese_swarm.tasks.foraging import behaviour as mind
from geese_swarm.tasks.foraging import field as rules
from geese_swarm.tasks.foraging.behaviour import aim, emits, learns, transition
from geese_swarm.tasks.foraging.field import (
    Field,
    World,
    cue_cell,
    emit,
    fade_signals,
    new_field,
    on_cue,
    signaller,
    sites,
    source_radius,
    trade,
)

#: has_food, on_nest, on_source, and the source's place, which is (0, 0) unless the agent is on it.
FACT_COUNT = 5
_SITUATION, _KNOWS, _SOURCE_X, _SOURCE_Y = range(4)


def blank_memory() -> Floats:
    return np.array([mind.FIRST_SITUATION, False, 0.0, 0.0])


def decide(table: mind.Table, memory: Floats, percept: Percept, wander: float, luck: int) -> Intent:
    has_food, on_nest, on_source, *source = percept.facts
    signals, cues = percept.beacons.get("signals"), percept.beacons.get("cues")
    sensed = (
        mind.HAS_FOOD * bool(has_food)
        | mind.ON_NEST * bool(on_nest)
        | mind.ON_SOURCE * bool(on_source)
        | mind.ON_SIGNALS * bool(signals)
        | mind.ON_CUES * bool(cues)
    )
    told = (*source, *(signals[0] if signals else source), *(cues[0] if cues else source))
    dx, dy, reach, state, emitting = _decide(
        table, memory, sensed, told, *percept.pose, wander, luck
    )
    place = (float(memory[_SOURCE_X]), float(memory[_SOURCE_Y])) if emitting else None
    return Intent(dx, dy, reach, state, place)


@kernel
def _decide(
    table: mind.Table,
    memory: Floats,
    sensed: int,
    told: tuple[float, ...],
    x: float,
    y: float,
    heading: float,
    wander: float,
    luck: int,
) -> tuple[float, float, float, int, bool]:
    remembered = int(memory[_SITUATION]) & (
        -1 << mind.STATE_SHIFT | mind.DROP_FOOD | mind.WANT_FOOD
    )
    situation = transition(table, remembered | sensed, luck)
    state = situation >> mind.STATE_SHIFT
    memory[_SITUATION] = situation
    if learns(situation):
        at = 0 if sensed & mind.ON_SOURCE else 2 if state == mind.RECSIGNALS else 4
        memory[_KNOWS], memory[_SOURCE_X], memory[_SOURCE_Y] = True, told[at], told[at + 1]
    knows = memory[_KNOWS] != 0
    pose = F(x), F(y), F(np.cos(heading)), F(np.sin(heading))
    source = F(memory[_SOURCE_X]), F(memory[_SOURCE_Y])
    dx, dy, reach = aim(state, knows, pose, source, F(wander * ((luck >> 45) * 2.0**-17 - 1)))
    return dx, dy, reach, state, emits(state, knows)


class ForagingArena(Arena):
    """It passes on the place that each sender believes in, as a real signal or cue would."""

    def __init__(self, task: SwarmTask, world: World, episode: int) -> None:
        super().__init__(task, huddled_start(task.body, task.agents, episode))
        self._world = world
        self._field = new_field(world, task.agents, episode)
        self._tick = 0
        self._sensed = np.zeros(task.agents, np.int64)
        self._signal_places = np.zeros((task.agents, 2))
        self._cue_places = np.zeros((*self._field.cues.shape, 2))

    def sense(self, poses: Floats) -> list[Percept]:
        told = _sense(
            self._world, self._field, self._tick, poses,
            self._sensed, self._signal_places, self._cue_places,
        )  # fmt: skip
        percepts = []
        for percept, sensed, (signal, cue) in zip(
            super().sense(poses), self._sensed.tolist(), told.tolist(), strict=True
        ):
            on_source = bool(sensed & mind.ON_SOURCE)
            facts = [
                float(bool(sensed & mind.HAS_FOOD)),
                float(bool(sensed & mind.ON_NEST)),
                float(on_source),
                *(self._field.source if on_source else (0.0, 0.0)),
            ]
            beacons = {}
            if sensed & mind.ON_SIGNALS:
                beacons["signals"] = [tuple(signal)]
            if sensed & mind.ON_CUES:
                beacons["cues"] = [tuple(cue)]
            percepts.append(Percept(percept.pose, percept.neighbours, facts, beacons))
        return percepts

    def hear(self, poses: Floats, intents: Sequence[Intent | None]) -> None:
        emissions = [
            (agent, intent.state, *intent.emission)
            for agent, intent in enumerate(intents)
            if intent and intent.emission
        ]
        _hear(
            self._world, self._field, self._tick, poses,
            np.array(emissions, np.float64).reshape(-1, 4), self._signal_places, self._cue_places,
        )  # fmt: skip
        self._tick += 1

    def score(self, poses: Floats) -> float:
        return float(self._field.delivered.sum())

    def scenery(self, poses: Floats) -> list[Disc]:
        world, field = self._world, self._field
        size, load = float(world.cue_size), 0.6 * float(self.task.body.radius or world.cue_size / 4)
        senders = field.senders[: field.counts[rules.SENDERS]]
        cells = np.argwhere(field.cues >= self._tick) - len(field.cues) // 2 + 0.5
        carriers = poses[self._sensed & mind.HAS_FOOD != 0, :2]
        source_x, source_y = map(float, field.source)
        full = np.sqrt(field.counts[rules.LEFT] / world.food)
        return [
            Disc("nest", 0.0, 0.0, float(world.nest_radius)),
            Disc("source", source_x, source_y, float(world.source_radius * full)),
            *(Disc("cue", x * size, y * size, size / 2) for y, x in cells.tolist()),
            *(
                Disc("signal", x, y, float(world.signal_range))
                for x, y in field.signals[senders].tolist()
            ),
            *(Disc("load", x, y, load) for x, y in carriers.tolist()),
        ]


@kernel
def _sense(
    world: World,
    field: Field,
    tick: int,
    poses: Floats,
    sensed: NDArray[np.int64],
    signal_places: Floats,
    cue_places: Floats,
) -> Floats:
    """Update each agent's condition bits. Returns where its signal and its cue point."""
    radius = source_radius(world, field)
    told = np.zeros((len(poses), 2, 2))
    for agent in range(len(poses)):
        x, y = F(poses[agent, 0]), F(poses[agent, 1])
        here = sites(world, field.source, radius, x, y)
        sensed[agent] = trade(field, agent, sensed[agent] & mind.HAS_FOOD | here)
        sender = signaller(world, field, agent, x, y)
        sensed[agent] |= mind.ON_SIGNALS * (sender != NOBODY)
        sensed[agent] |= mind.ON_CUES * on_cue(world, field, tick, x, y)
        row, column = cue_cell(world, field, x, y)
        for axis in range(2):
            told[agent, 0, axis] = signal_places[sender, axis]
            told[agent, 1, axis] = cue_places[row, column, axis]
    return told


@kernel
def _hear(
    world: World,
    field: Field,
    tick: int,
    poses: Floats,
    emissions: Floats,
    signal_places: Floats,
    cue_places: Floats,
) -> None:
    fade_signals(field)
    for emission in emissions:
        agent, state = int(emission[0]), int(emission[1])
        if emits(state, True):
            x, y = F(poses[agent, 0]), F(poses[agent, 1])
            emit(world, field, tick, agent, state, x, y)
            row, column = cue_cell(world, field, x, y)
            place = signal_places[agent] if state == mind.SENDSIGNALS else cue_places[row, column]
            place[0], place[1] = emission[2], emission[3]
