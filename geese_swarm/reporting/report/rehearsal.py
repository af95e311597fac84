"""Watching a champion on held-out episodes: a replay of the first, and what its agents did."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from geese_swarm.core.streams import Use, episodes
from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting.report.diagram import Transitions
from geese_swarm.reporting.report.replay import Replay, Stage, WallImage
from geese_swarm.sim.rehearsal import Moment, rehearse
from geese_swarm.sim.swarm import SwarmTask

#: Rehearsals run in Python. These bound the wait, in agent-ticks.
_ENOUGH_WORK, _MAX_WORK = 60_000, 500_000
_MAX_EPISODES = 12  # however short an episode is, its world takes milliseconds to link


class Rehearsal(NamedTuple):
    replay: Replay
    transitions: Transitions
    episodes: int


def stage_of(task: SwarmTask, genome_range: float = 0) -> Stage:
    world, (left, bottom, right, top) = task.settings, task.bounds
    sizes = right - left, top - bottom, float(task.body.radius)
    stage = Stage(*sizes, world.period, world.ticks, task.states, genome_range)
    centre = (left + right) / 2, (bottom + top) / 2
    return stage._replace(centre=centre, walls=[(0, wall_image(task))])


def wall_image(task: SwarmTask) -> WallImage | None:
    return WallImage.of(task.room.cropped) if task.room else None


def watch(task: SwarmTask, team: Sequence[str], seed: int, title: str, share: float) -> Rehearsal:
    names = [f"agent {agent}" for agent in range(task.agents)]
    ticks = min(task.settings.ticks, max(_MAX_WORK // task.agents, 1))
    cut = f" (first {ticks:,} ticks)" if ticks < task.settings.ticks else ""
    replay = Replay(f"{title}: the champion, on a held-out episode{cut}", stage_of(task), share)
    for agent, name in enumerate(names):
        replay.change(0, name, team[agent % len(team)])

    enough = min(max(_ENOUGH_WORK // (ticks * task.agents), 1), _MAX_EPISODES)
    count = enough if len(task.states) > 1 else 1
    codes = [task.compile(text) for text in team]
    transitions: Transitions = Counter()
    for round_, episode in enumerate(episodes(Use.HELD_OUT, seed, count).tolist()):
        states = [0] * task.agents  # an agent starts in the task's first state
        for tick, moment in enumerate(islice(rehearse(task, codes, episode), ticks)):
            before, states = states, [intent.state for intent in moment.intents]
            transitions.update(zip(before, states, strict=True))
            if round_ == 0 and replay.wants(tick):
                replay.add(_scene(task, names, tick, moment))
    return Rehearsal(replay, transitions, count)


def _scene(task: SwarmTask, names: list[str], tick: int, moment: Moment) -> Scene:
    return Scene.model_construct(
        format=1,
        tick=tick,
        episode=0,
        score=moment.arena.score(moment.poses),
        robots=names,
        poses=moment.poses.tolist(),
        states=[task.states[intent.state] for intent in moment.intents],
        discs=[*moment.arena.scenery(moment.poses)],
    )
