"""The observer node: shows a run's progress, and writes its summary and champion.

The run ends when this process does.
"""

import math
import time
from functools import partial
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.core.words import ProgramError
from geese_swarm.evolution.search import Candidate, Member
from geese_swarm.experiments.crowning import crown
from geese_swarm.onboard.messages import Progress, Scene, Status
from geese_swarm.reporting.display import SwarmDisplay
from geese_swarm.ros.bringup.plan import START_UP
from geese_swarm.ros.nodes.markers import MarkerPort
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.handshake import join_fleet
from geese_swarm.ros.transport.wire import BEST_EFFORT, GOSSIP, LATCHED, listen, subscribe
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.folder import (
    CHAMPION,
    SUMMARY,
    EpisodeSummary,
    RobotSummary,
    SwarmSummary,
    write_json,
)

_PATIENCE = 2.0  # seconds to wait for the last reports
_MOST_FINALISTS = 16


def start(container: NodeContainer, folder: Path, simulated: bool = False) -> None:
    run = Run.open(folder)
    container.connect(run.config.swarm.loopback)
    Observer(container, run, simulated)


class Observer:
    def __init__(self, container: NodeContainer, run: Run, watches_simulation: bool) -> None:
        self._container, self._run = container, run
        self._progress = Progress(format=1, ticks=0, wall_seconds=0.0, scores=[])
        self._statuses: dict[str, Status] = {}
        self._scene = b""  # only the one on show is ever parsed
        self._tick = 0
        self._pulse_at = time.monotonic() + START_UP
        self._disk_fault = ""
        self._display = SwarmDisplay(run.config.swarm.ticks, run.task.minimised)

        self.node = node = container.node("observer", health=lambda: Health(error=self._disk_fault))
        if run.members:
            join_fleet(container, node)
        listen(node, "/progress", Progress, self._on_progress, LATCHED)
        subscribe(node, String, "/scene", self._on_scene, BEST_EFFORT)
        if watches_simulation:
            node.create_subscription(
                DiagnosticArray, "/diagnostics", self._on_pulse, GOSSIP, raw=True
            )
            container.every(1.0, self._check_pulse)
        for name in run.names:
            listen(
                node, f"/{name}/status", Status, partial(self._statuses.__setitem__, name), LATCHED
            )
        MarkerPort(node, run, self._statuses)
        container.every(0.25, self._show)
        container.lingering.append(
            lambda seconds: seconds < _PATIENCE and not self._has_last_reports()
        )
        container.closing.callback(self._conclude)

    @property
    def _complete(self) -> bool:
        return self._progress.ticks == self._run.config.swarm.ticks

    def _on_progress(self, progress: Progress) -> None:
        for number in range(len(self._progress.scores), len(progress.scores)):
            self._display.episode_ended(number, progress.scores[number])
        self._progress = progress
        self._write_summary()
        if progress.finished:
            self._container.stop(progress.error)

    def _on_scene(self, data: bytes) -> None:
        self._scene, self._pulse_at = data, time.monotonic()

    def _on_pulse(self, data: bytes) -> None:
        if b"/simulation\0" in data:
            self._pulse_at = time.monotonic()

    def _check_pulse(self) -> None:
        """The simulation names any other node that freezes."""
        patience = self._run.config.swarm.timeout
        if time.monotonic() - self._pulse_at > patience:
            self._container.stop(f"no word from the simulation for {patience:g} s")

    def _show(self) -> None:
        if scene := Scene.read(string_in(self._scene)):
            self._tick = scene.tick + 1
            self._display.update(self._tick, scene.score, list(self._statuses.values()))

    def _has_last_reports(self) -> bool:
        ticks = [status.tick + 1 for status in self._statuses.values()]
        everyone = len(ticks) == len(self._run.names)
        return self._progress.finished and everyone and min(ticks) >= self._progress.ticks

    def _write_summary(self) -> SwarmSummary:
        progress = self._progress
        reported = set(RobotSummary.model_fields)
        summary = SwarmSummary(
            ticks=max(progress.ticks, self._tick),
            wall_seconds=progress.wall_seconds,
            episodes=[EpisodeSummary(score=score) for score in progress.scores],
            robots=[
                RobotSummary(name=name, **(status.model_dump(include=reported) if status else {}))
                for name in self._run.names
                for status in [self._statuses.get(name)]
            ],
            complete=self._complete,
        )
        try:
            write_json(self._run.folder / SUMMARY, summary)
            self._disk_fault = ""
        except OSError as error:
            self._disk_fault = f"cannot write {SUMMARY}: {error.strerror}"
        return summary

    def _conclude(self) -> None:
        run = self._run
        summary = self._write_summary()
        self._display.close()
        champion = self._champion()
        self._display.conclude(run.folder, summary, champion)
        try:
            if champion:
                write_json(run.folder / CHAMPION, champion)
        except OSError as error:
            self._disk_fault = f"cannot write {CHAMPION}: {error.strerror}"
        if self._disk_fault:
            self._container.stop(self._disk_fault)

    def _champion(self) -> Champion | None:
        config, finalists = self._run.config, self._finalists()
        if not finalists:
            return None
        # Nobody wants to wait for pruning after Ctrl-C, nor to have their own program pruned.
        prune = config.prune if self._complete and not config.swarm.programs else 0
        champion = crown(self._run.task, finalists, config.seed, config.held_out, prune)
        if champion.train is not None and math.isnan(champion.train):
            champion.train = None
        return champion

    def _finalists(self) -> list[Candidate]:
        """Under GEESE each robot's program is a candidate; otherwise they make one team."""
        config, task = self._run.config, self._run.task
        members = {name: member for name in self._run.names if (member := self._member(name))}
        estimates = {name: self._statuses[name].train for name in members}
        trains = {name: math.nan if train is None else train for name, train in estimates.items()}
        if config.algorithm == "geese" and not config.swarm.programs:
            distinct = {members[name].program: name for name in members}.values()
            ranked = sorted(
                distinct, key=lambda name: estimates[name] or 0.0, reverse=not task.minimised
            )
            return [Candidate((members[name],), trains[name]) for name in ranked[:_MOST_FINALISTS]]
        team = tuple(map(Member, config.swarm.programs)) or tuple(members.values())
        if not config.swarm.programs and len(team) < len(self._run.names):
            return []
        uniform = len({member.program for member in team}) == 1
        return [Candidate(team[:1] if uniform else team, next(iter(trains.values()), math.nan))]

    def _member(self, name: str) -> Member | None:
        """What the robot runs, with its genome if it has one."""
        status, task = self._statuses.get(name), self._run.task
        if not status or not status.program:
            return None
        try:
            task.compile(status.program)
        except ProgramError:
            return None
        return Member(status.program, np.array(status.codons, np.int32) if status.codons else None)
