"""A task's rules, applied to poses from a simulator or from the floor."""

import time
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np
from rclpy.node import Node

from geese_swarm.core.arrays import Floats
from geese_swarm.core.streams import Use, episodes
from geese_swarm.experiments.reality import Reality
from geese_swarm.fleet.trials import TrialLog
from geese_swarm.onboard.calibration.evidence import common_model
from geese_swarm.onboard.messages import Answer, Scene, Senses, SwarmModel, SwarmProgress
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.onboard.trial_and_error import departure
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    STREAM,
    JsonPublisher,
    listen,
)
from geese_swarm.sim.swarm import Intent, Percept

_REPORT_TICKS = 10  # between reports of progress in lock-step, where ticks are quick
_OUTCOME_TICKS = 30  # between repeats of the live scores, for a robot that missed them
_SILENT_TICKS = 25  # without an answer, after which a robot counts as lost


class ArenaPort:
    """Call `open_tick`, `send_senses` to each robot, let answers come, and `close_tick`."""

    def __init__(
        self, node: Node, run: Run, on_answer: Callable[[int], None] = lambda robot: None
    ) -> None:
        self._names, self._seed, self._on_answer = run.names, run.config.seed, on_answer
        self._report_ticks = _REPORT_TICKS if run.lockstep else 1
        before = run.progress()
        #: The tick that is open, or that opens next.
        self.tick = self.first_tick = before.ticks
        self.scores = before.scores
        #: What the robots' models expected of each episode that has begun.
        self._predicted = (before.predicted + [None] * len(self.scores))[: len(self.scores)]
        self._departures = (before.departures + [None] * len(self.scores))[: len(self.scores)]
        self._model = before.model
        self.reality = Reality(run.config, run.task, self.tick)
        #: Each robot's latest answer, which may be for an earlier tick, and when it came.
        self.answers: list[Answer | None] = [None] * len(self._names)
        self.heard_at = [time.monotonic()] * len(self._names)
        self.percepts: list[Percept] = []
        #: The robots that take part, each with its row in the task's world.
        self.present = {robot: robot for robot in range(len(self._names))}
        #: For `/progress`, on real robots.
        self.returning: list[str] = []
        self.awaited: list[str] = []
        self.trials = TrialLog(run.schedule, run.episodes, before.attendance)
        self._lost: list[str] = []
        poseless = next((member for member in run.members if member.pose == "none"), None)
        self._self_counted = bool(poseless and not poseless.tracked)
        self._tells_facts = not poseless or bool(RealSenses(run.task, poseless.wiring).virtual)
        self._new_episode()

        self.senses: list[JsonPublisher[Senses]] = [
            JsonPublisher(node, f"/{name}/senses", RELIABLE) for name in self._names
        ]
        self._scenes: JsonPublisher[Scene] = JsonPublisher(node, "/scene", STREAM)
        self._progress: JsonPublisher[SwarmProgress] = JsonPublisher(node, "/progress", LATCHED)
        self._models: JsonPublisher[SwarmModel] = JsonPublisher(node, "/model", LATCHED)
        self._send_model()
        for robot, name in enumerate(self._names):
            listen(node, f"/{name}/intent", Answer, partial(self._receive, robot), BEST_EFFORT)
        self.report()

    @property
    def episode_begins(self) -> bool:
        return self.tick % self.reality.task.settings.ticks == 0

    @property
    def report_is_due(self) -> bool:
        first = self.tick == 1  # the observer counts the run's time from here
        return first or self.episode_begins or self.tick % self._report_ticks == 0

    def has_answered(self, robot: int) -> bool:
        return (answer := self.answers[robot]) is not None and answer.tick == self.tick

    def set_present(self, robots: list[int]) -> None:
        """Begin the episode anew, in a world of only these robots."""
        self.present = {robot: row for row, robot in enumerate(robots)}
        self.tick -= self.tick % self.reality.task.settings.ticks
        self.answers = [None] * len(self._names)
        del self._predicted[len(self.scores) :]
        self.reality.task = self.reality.task.changed({"agents": len(robots)})
        self._new_episode()

    def open_tick(self, poses: Floats, measured: Floats | None = None) -> None:
        """Poses have a row for each robot that is present. A simulation has `measured` ones too."""
        self.percepts = self.arena.observe(poses, measured)
        if measured is not None:
            self.reality.place(poses)

    def send_senses(self, robot: int) -> None:
        """Publish what a robot senses in this tick. Sending it twice does no harm."""
        if robot in self.reality.failed:
            return
        pose, neighbours, facts, beacons = self.percepts[self.present[robot]]
        repeats = self.tick % self.reality.task.settings.ticks % _OUTCOME_TICKS == 0
        senses = Senses(
            format=1,
            tick=self.tick,
            episode=len(self.scores),
            pose=(pose.x, pose.y, pose.heading) if self.reality.task.settings.has_pose else None,
            facts=list(facts) * self._tells_facts,
            neighbours=list(map(tuple, neighbours.tolist())),
            beacons=dict(beacons),
            unheard=self.reality.unheard(robot),
            program=self.trials.program(robot),
            outcomes=list(zip(self.scores, self._departures, strict=True)) if repeats else None,
        )
        self.senses[robot].send(senses)

    def close_tick(self, poses: Floats, moved: Floats) -> Scene:
        """`poses` are those that the tick opened with, and `moved` those that it ends with."""
        robots = self.present
        answers = [self.answers[robot] for robot in robots]
        intents = [
            Intent(0.0, 0.0, 0.0, answer.state, answer.emission)
            if answer and answer.tick == self.tick
            else None
            for answer in answers
        ]
        self.arena.hear(poses, intents)
        if self._predicted[len(self.scores) :] in ([], [None]):
            said = [answer.predicted for answer in answers if answer and answer.tick == self.tick]
            known = [score for score in said if score is not None]
            self._predicted[len(self.scores) :] = [fmean(known) if known else None]
        score, states = self.arena.score(moved), self.reality.task.states
        scene = Scene(
            format=1,
            tick=self.tick,
            episode=len(self.scores),
            score=float(score),
            robots=[self._names[robot] for robot in robots],
            poses=list(map(tuple, np.round(moved, 3).tolist())),
            states=[states[answer.state if answer else 0] for answer in answers],
            discs=[*self.arena.scenery(moved)],
        )
        if self._self_counted:  # where the robots are is not known
            first = self.tick - self.tick % self.reality.task.settings.ticks
            scene.score = score = sum(it.counted for it in answers if it and it.tick >= first)
            scene.robots, scene.poses, scene.states = [], [], []
        self._scenes.send(scene)
        self._lost = [
            self._names[robot]
            for robot, answer in zip(robots, answers, strict=True)
            if self.tick - (answer.tick if answer else self.first_tick) >= _SILENT_TICKS
            and robot not in self.reality.failed
        ]
        self._advance(float(score))
        return scene

    def progress(self, finished: bool = False, error: str | None = None) -> SwarmProgress:
        begun = *self.trials.episodes, self.trials.current
        return SwarmProgress(
            format=1,
            ticks=self.tick,
            scores=self.scores,
            predicted=self._predicted,
            departures=self._departures,
            model=self._model,
            failed=[self._names[robot] for robot in sorted(self.reality.failed)],
            lost=self._lost,
            returning=self.returning,
            unreturned={n: each.unreturned for n, each in enumerate(begun) if each.unreturned},
            attendance=self.trials.episodes,
            awaited=self.awaited,
            finished=finished,
            error=error,
        )

    def report(self, finished: bool = False, error: str | None = None) -> None:
        self._progress.send(self.progress(finished, error))

    def _advance(self, score: float) -> None:
        self.tick += 1
        self.reality.reach(self.tick)
        for robot in self.reality.failed:
            self.answers[robot] = None
        if self.episode_begins:
            self.scores.append(score)
            self.trials.end()
            self._judge(score)
            self._new_episode()
        elif self.arena.task is not self.reality.task:
            self.arena.change(self.reality.task)
        if self.report_is_due or self.tick == self.first_tick + 1:
            self.report()

    def _judge(self, score: float) -> None:
        """Hold the episode that has ended against what its robots expected."""
        since = self.tick - self.reality.task.settings.ticks
        answers = [each for each in self.answers if each and each.tick >= since]
        spoiled = any(each.faults() for each in self.trials.episodes[-1:])
        expected = [each.expected for each in answers if each.expected and not spoiled]
        enough = 2 * len(expected) > len(answers)
        self._departures.append(departure(score, expected * enough, self.reality.task.minimised))
        if models := [each.model for each in answers if each.model is not None]:
            self._model = common_model(models)
        self._send_model()

    def _send_model(self) -> None:
        self._models.send(SwarmModel(format=1, episodes=len(self.scores), model=self._model))

    def _new_episode(self) -> None:
        self.trials.begin([n for robot, n in enumerate(self._names) if robot not in self.present])
        self.trials.current.self_counted = self._self_counted
        layout = len(self.scores) if (turn := self.trials.current.round) is None else turn
        self.episode = int(episodes(Use.LIVE, self._seed, 1, layout)[0])
        self.arena = self.reality.task.arena(self.episode)

    def _receive(self, robot: int, answer: Answer) -> None:
        if answer.state < len(self.reality.task.states) and robot not in self.reality.failed:
            self.answers[robot], self.heard_at[robot] = answer, time.monotonic()
            self._on_answer(robot)
