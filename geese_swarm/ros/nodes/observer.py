"""The observer node: shows a run's progress, and writes its summary and champion.

The run ends when this process does.
"""

import time
from functools import partial

from std_msgs.msg import Empty, String

from geese_swarm.core.payload import string_in
from geese_swarm.experiments.swarm_results import swarm_champion
from geese_swarm.onboard.messages import Scene, Status, SwarmProgress
from geese_swarm.reporting.display import SwarmDisplay
from geese_swarm.reporting.events import events_in
from geese_swarm.reporting.terminal import Terminal
from geese_swarm.ros.nodes.views import LiveViews
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import BEST_EFFORT, EVERY_CHANGE, LATCHED, listen, subscribe
from geese_swarm.storage.episodes import EpisodeSummary, warning
from geese_swarm.storage.folder import (
    CHAMPION,
    SUMMARY,
    RobotSummary,
    SwarmSummary,
    write_json,
)

_PATIENCE, _LONG_PATIENCE = 2.0, 10.0  # seconds to wait for the last reports; of a whole simulation


class Observer:
    def __init__(self, container: NodeContainer, run: Run) -> None:
        self._container, self._run, self._simulated = container, run, not run.members
        self._progress = self._checkpoint = run.progress()
        self._earlier = SwarmSummary.model_validate_json((run.folder / SUMMARY).read_bytes())
        self._wall_seconds = self._earlier.wall_seconds
        self._statuses: dict[str, Status] = {}
        self._unheard = {*run.names, "/progress"} if self._simulated else set()
        self._scene = b""  # only the one on show is ever parsed
        self._progress_at = 0.0
        self._disk_fault = ""
        self._display = SwarmDisplay(run.config, run.task.minimised)

        node = container.node("observer", health=lambda: Health(error=self._disk_fault))
        if self._simulated:  # the simulation reports any other node that freezes
            self._simulation_started = container.expect(
                node, "simulation", run.config.swarm.timeout
            )
            self._observed = node.create_publisher(Empty, "/observed", LATCHED)
        self._views = LiveViews(node, run)
        subscribe(node, String, "/scene", self._on_scene, BEST_EFFORT)
        for name in run.names:
            listen(node, f"/{name}/status", Status, partial(self._on_status, name), LATCHED)
        listen(node, "/progress", SwarmProgress, self._on_progress, EVERY_CHANGE)
        container.every(0.25, self._show)
        container.lingering.append(self._awaits_reports)
        container.closing.callback(self._write_results)

    def _heard(self, sender: str) -> None:
        """A simulation waits until all are heard, or it could end before DDS has found them."""
        if sender in self._unheard:
            self._unheard.remove(sender)
            if not self._unheard:
                self._observed.publish(Empty())

    def _on_progress(self, progress: SwarmProgress) -> None:
        self._heard("/progress")
        before, self._progress, now = self._progress, progress, time.monotonic()
        self._views.show_progress(progress)
        # The first tick lasts as long as the nodes take to start.
        if progress.ticks > before.ticks > self._checkpoint.ticks:
            self._wall_seconds += now - self._progress_at
        if progress.ticks > before.ticks:
            self._progress_at = now
            if self._simulated:
                self._simulation_started()
        if len(progress.scores) > len(before.scores):
            episodes = self._write_summary(complete=False).episodes
            for number in range(len(before.scores), len(episodes)):
                self._display.episode_ended(number, episodes[number])
        if progress.finished:
            self._container.stop(progress.error)

    def _on_scene(self, data: bytes) -> None:
        self._scene = data
        self._views.show_scene(data)

    def _on_status(self, robot: str, status: Status) -> None:
        self._heard(robot)
        self._statuses[robot] = status
        self._views.show_status(robot, status)

    def _show(self) -> None:
        if scene := Scene.read(string_in(self._scene)):
            failed = self._progress.failed
            working = [status for name, status in self._statuses.items() if name not in failed]
            self._display.update(
                scene.tick + 1, scene.score, self._predicted(scene.episode), working
            )

    def _unreported(self) -> list[str]:
        """The working robots whose report of the last tick has not come."""
        progress, statuses = self._progress, self._statuses
        done = {name for name in statuses if statuses[name].tick + 1 >= progress.ticks}
        done.update(progress.failed, progress.lost)
        return [name for name in self._run.names if name not in done]

    def _awaits_reports(self, seconds: float) -> bool:
        whole = self._simulated and self._progress.ticks == self._run.config.swarm.ticks
        patient = seconds < (_LONG_PATIENCE if whole else _PATIENCE)
        return patient and (not self._progress.finished or bool(self._unreported()))

    def _write_summary(self, complete: bool) -> SwarmSummary:
        progress = self._progress
        summary = SwarmSummary(
            ticks=progress.ticks,
            wall_seconds=self._wall_seconds,
            episodes=list(map(self._episode_summary, range(len(progress.scores)))),
            robots=list(map(self._robot_summary, self._earlier.robots)),
            complete=complete,
        )
        try:
            write_json(self._run.folder / SUMMARY, summary)
            self._disk_fault = ""
        except OSError as error:
            self._disk_fault = f"cannot write {SUMMARY}: {error.strerror}"
        return summary

    def _predicted(self, episode: int) -> float | None:
        predicted = self._progress.predicted
        return predicted[episode] if episode < len(predicted) else None

    def _episode_summary(self, number: int) -> EpisodeSummary:
        departures = self._progress.departures[: number + 1]
        return EpisodeSummary(
            score=self._progress.scores[number],
            predicted=self._predicted(number),
            departure=departures[number] if number < len(departures) else None,
            warning=warning(departures),
            events=events_in(self._run.config, number),
            **({} if self._simulated else self._progress.attendance[number].model_dump()),
        )

    def _robot_summary(self, earlier: RobotSummary) -> RobotSummary:
        name, values = earlier.name, earlier.model_dump()
        status = self._statuses.get(name)
        if name in self._checkpoint.failed:
            status = Status.read(self._checkpoint.statuses.get(name, ""))
        if status:
            values |= status.model_dump(include=set(values))
        return RobotSummary(**values | {"failed": name in self._progress.failed})

    def _write_results(self) -> None:
        run, progress, schedule = self._run, self._progress, self._run.schedule
        whole = progress.ticks == run.config.swarm.ticks
        lost = progress.lost + (self._unreported() if whole and self._simulated else [])
        summary = self._write_summary(complete=False)  # until it has its champion
        self._display.close()
        config, champion = run.config, None
        if schedule.teams:
            whole = not schedule.pending(run.episodes, summary.episodes)
        if winner := schedule.winner(summary.counted, run.task.minimised):
            config = config.changed({"swarm.programs": winner})
        if winner or not schedule.teams:
            with self._container.busy(), Terminal().waiting("choosing the champion"):
                # Nobody wants to wait for pruning after Ctrl-C.
                champion = swarm_champion(config, run.task, self._statuses, progress.failed, whole)
        with self._container.saving():
            if champion:
                write_json(run.folder / CHAMPION, champion)
            summary = self._write_summary(complete=whole and not lost)
            self._display.conclude(run.folder, summary, champion, lost)
        if self._disk_fault:
            self._container.stop(self._disk_fault)


start = Observer
