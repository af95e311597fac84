"""A task's rules, applied to poses from a simulator or from the floor."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from rclpy.node import Node

from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Floats
from geese_swarm.onboard.messages import Answer, Progress, Scene, Senses
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    STREAM,
    Outlet,
    TickClock,
    listen,
)
from geese_swarm.sim.swarm import Intent, Percept, SwarmTask


class ArenaPort:
    """Call `open_tick`, `tell` each robot, let answers come, and `close_tick`."""

    def __init__(
        self,
        node: Node,
        task: SwarmTask,
        names: Sequence[str],
        seed: int,
        on_answer: Callable[[int], None] = lambda robot: None,
    ) -> None:
        self._task, self._names, self._seed, self._on_answer = task, list(names), seed, on_answer
        self.clock = TickClock(task.settings.period)
        #: The tick that is open, or that opens next.
        self.tick = 0
        #: Each robot's latest answer, which may be for an earlier tick, and when it came.
        self.answers: list[Answer | None] = [None] * len(names)
        self.heard_at = [time.monotonic()] * len(names)
        self.scores: list[float] = []
        self.percepts: list[Percept] = []
        self._began = self._latest = time.monotonic()
        self._new_episode()

        self.senses: list[Outlet[Senses]] = [Outlet(node, f"/{n}/senses", RELIABLE) for n in names]
        self._scenes: Outlet[Scene] = Outlet(node, "/scene", STREAM)
        self._progress: Outlet[Progress] = Outlet(node, "/progress", LATCHED)
        for robot, name in enumerate(names):
            listen(node, f"/{name}/intent", Answer, partial(self._receive, robot), BEST_EFFORT)
        self.report()

    @property
    def episode_begins(self) -> bool:
        return self.tick % self._task.settings.ticks == 0

    def open_tick(self, poses: Floats) -> None:
        self.percepts = self.arena.sense(poses)

    def tell(self, robot: int) -> None:
        """Publish what a robot senses in this tick. Telling it twice does no harm."""
        pose, neighbours, facts, beacons = self.percepts[robot]
        senses = Senses(
            format=1,
            tick=self.tick,
            episode=len(self.scores),
            pose=(pose.x, pose.y, pose.heading),
            facts=list(facts),
            neighbours=list(map(tuple, neighbours.tolist())),
            beacons=dict(beacons),
        )
        self.senses[robot].send(senses)

    def close_tick(self, poses: Floats, moved: Floats, shown: list[int] | None = None) -> None:
        """`poses` are those that the tick opened with, and `moved` those that it ends with.

        `shown` picks the robots for `/scene`, where some are off the floor.
        """
        intents = [
            Intent(0.0, 0.0, 0.0, answer.state, answer.emission)
            if answer and answer.tick == self.tick
            else None
            for answer in self.answers
        ]
        self.arena.hear(poses, intents)
        score, states = self.arena.score(moved), self._task.states
        scene = Scene(
            format=1,
            tick=self.tick,
            episode=len(self.scores),
            score=float(score),
            robots=self._names,
            poses=list(map(tuple, np.round(moved, 3).tolist())),
            states=[states[answer.state if answer else 0] for answer in self.answers],
            discs=self.arena.scenery(moved),
        )
        if shown is not None:
            scene.robots = [scene.robots[robot] for robot in shown]
            scene.poses = [scene.poses[robot] for robot in shown]
            scene.states = [scene.states[robot] for robot in shown]
        self._scenes.send(scene)
        self._latest = time.monotonic()
        if not self.tick:  # the first tick lasts as long as the nodes take to start
            self._began = self._latest
        self.tick += 1
        if self.episode_begins:
            self.scores.append(float(score))
            self._new_episode()
            self.report()

    def report(self, finished: bool = False, error: str | None = None) -> None:
        progress = Progress(
            format=1,
            ticks=self.tick,
            wall_seconds=self._latest - self._began,
            scores=self.scores,
            finished=finished,
            error=error,
        )
        self._progress.send(progress)

    def _new_episode(self) -> None:
        self.arena = self._task.arena(int(episodes(Use.LIVE, self._seed, 1, len(self.scores))[0]))

    def _receive(self, robot: int, answer: Answer) -> None:
        if answer.state < len(self._task.states):
            self.answers[robot], self.heard_at[robot] = answer, time.monotonic()
            self._on_answer(robot)
