"""The tick, written once: the loop that evolution runs, and the steps that all tasks share.

An arena runs the phases `sense` and `update` of the same world, and a robot runs `act`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import Episodes, draw
from geese_swarm.sim import collisions, steering
from geese_swarm.sim.crowd import COMMAND, MEASURED, PREDICTED, place_bodies
from geese_swarm.sim.linker import Phase, run, swarm_step, vector_step
from geese_swarm.sim.motion import draw_flaws, failed_agent, move_group, respond
from geese_swarm.sim.part import FITNESS, ON, SCORE
from geese_swarm.sim.simd import load, store

#: The fields of a world's `status`. IN_USE has the bits of the steps that the programs need.
TICK, EPISODE, TEAM, IN_USE, FINISHED = STATUS = range(5)


class Loop(NamedTuple):
    """A world as the loop takes it."""

    status: NDArray[np.int64]
    memory: NDArray[np.int64]  # all arrays that an episode changes
    blank: NDArray[np.int64]  # as it begins
    load: Phase
    start: Phase
    decide: Phase  # `sense`, `act` and `update`
    move: Phase
    score: Phase
    result: Floats
    own_fitness: Floats


@inlined  # a kernel would count references to the phases in every tick
def play(loop: Loop, ticks: int, episodes: Episodes, results: Floats, own: Floats) -> None:
    """Fill each team's and episode's row of `results` and of `own`, the agents' own fitness."""
    status = loop.status
    for team in range(len(results)):
        status[TEAM] = team
        run(loop.load, -1)
        for at in range(len(episodes)):
            for word in range(len(loop.memory)):
                loop.memory[word] = loop.blank[word]
            status[TICK], status[EPISODE], status[FINISHED] = 0, episodes[at], 0
            run(loop.start, -1)
            for tick in range(ticks):
                status[TICK] = tick
                run(loop.decide, status[IN_USE])
                if status[FINISHED]:
                    break
                run(loop.move, -1)
            run(loop.score, -1)
            for field in range(len(loop.result)):
                results[team, at, field] = loop.result[field]
            for agent in range(len(loop.own_fitness)):
                own[team, at, agent] = loop.own_fitness[agent]


@kernel
def retrace(
    sense: Phase, update: Phase, status: Any, x: Any, y: Any, behaviour: Any, emits: Any,
    sensed: Any, trace: Floats, fired: NDArray[np.bool_],
) -> None:  # fmt: skip
    """Put the agents where a trace has them, and note what the first one senses in each tick."""
    for tick in range(len(trace)):
        status[TICK] = tick
        for agent in range(trace.shape[1]):
            x[agent], y[agent], behaviour[agent], emits[agent] = trace[tick, agent]
        run(sense, -1)
        for row in range(len(sensed)):
            fired[tick, row] = sensed[row, 0] != 0
        run(update, -1)


@kernel
def run_phase(phase: Phase, in_use: int) -> None:
    run(phase, in_use)


@inlined
def agent_seed(episode: int, tick: int, agent: int) -> int:
    return draw(draw(episode, tick), agent)


@swarm_step
def deal_seeds(world: Any) -> None:
    for agent in range(len(world.seed)):
        world.seed[agent] = world.long_seed[agent] = agent_seed(world.episode, world.tick, agent)


@swarm_step
def silence_failed(world: Any) -> None:
    for number in range(world.body.failed):
        world.emission[ON, failed_agent(world.body, world.robots, world.episode, number)] = 0


@vector_step
def full_throttle(world: Any, robot: Any) -> None:
    world.throttle[robot] = 1


@vector_step
def obey_throttle(world: Any, robot: Any) -> None:
    """The robot slows itself, so that a virtual thing works on real wheels too."""
    world.brake[robot] = 1 - world.throttle[robot]


@swarm_step
def clear_score(world: Any) -> None:
    world.result[SCORE] = world.result[FITNESS] = 0
    for agent in range(world.robots):
        world.own_fitness[agent] = 0


@swarm_step
def place(world: Any, crowd: Any) -> None:
    for row in range(len(crowd.rows)):
        for column in range(crowd.rows.shape[1]):
            crowd.rows[row, column] = 0
    crowd.moves[0] = crowd.contacts.counts[0] = 0
    place_bodies(crowd.rows, world.start_poses, world.episode)


@swarm_step
def prepare(world: Any, model: Any, believed: Any) -> None:
    steering.look_around(model, believed)
    draw_flaws(world.body, world.crowd)


@swarm_step
def advance(world: Any, at: int) -> None:
    """A step for each 16 robots. Ahead of a loop, LLVM would set up even the branches not taken."""
    steering.advance_from(world.body, world.crowd, at)


@swarm_step
def advance_apart(world: Any, at: int, model: Any, believed: Any) -> None:
    """Where the model is not the truth: robots steer in the one, and move in the other."""
    steering.steer(model, believed, at)
    respond(model, believed.rows, at)
    for row in COMMAND, COMMAND + 1:
        store(world.crowd.rows[row], at, load(believed.rows[row], at))
    move_group(world.body, world.crowd, at)
    for row in range(MEASURED, PREDICTED):
        store(believed.rows[row], at, load(world.crowd.rows[row], at))
    steering.predict(model, believed.rows, at)


@swarm_step
def collide(world: Any) -> None:
    collisions.collide(world.body, world.crowd)
