"""An episode run tick by tick as robots run it, but without ROS."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.sim.drive import Bodies, Steering
from geese_swarm.sim.swarm import Arena, Intent, SwarmTask
from geese_swarm.sim.tick import agent_seed


class Moment(NamedTuple):
    """One tick of a rehearsal, after the agents have moved."""

    poses: Floats
    intents: list[Intent]
    arena: Arena


def rehearse(task: SwarmTask, team: Sequence[Code], episode: int) -> Iterator[Moment]:
    arena = task.arena(episode)
    bodies = Bodies(task, arena.start, episode)
    model = task.model
    robots = [(model.blank_memory(), Steering()) for _ in arena.start]
    for tick in range(task.settings.ticks):
        intents, commands = [], []
        for agent, percept in enumerate(arena.observe(bodies.poses, bodies.measured)):
            (memory, steering), seed = robots[agent], agent_seed(episode, tick, agent)
            expected = steering.predicted(model, percept)
            intents.append(model.decide(team[agent % len(team)], memory, expected, seed))
            commands.append(steering.command(model, percept, intents[-1]))
        arena.hear(bodies.poses, intents)
        bodies.move(task, np.array(commands))
        yield Moment(bodies.poses, intents, arena)
