"""What a robot has lived in this episode, and the model that it has corrected by that."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.errors import UserError
from geese_swarm.onboard.calibration.evidence import MAX_TRACE, Model, News, Trace, walls_in
from geese_swarm.onboard.calibration.findings import Findings
from geese_swarm.onboard.calibration.mapping import Mapper, Scan
from geese_swarm.onboard.calibration.motion import contacts, fit_motion
from geese_swarm.onboard.calibration.readings import fit_readings
from geese_swarm.onboard.calibration.senses import SenseFitter, Votes, behind_walls
from geese_swarm.sim.drive import Command
from geese_swarm.sim.part import Lived
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.swarm import Intent, Percept, Pose, SwarmTask

_MOTION_TICKS, _SENSE_TICKS = 150, 300
_MOST_WITNESSES, _SCANS, _UNSETTLED_TICKS = 11, 40, 11
_OPENINGS, _OPENING_TICKS = 8, 30
#: After so many episodes the first robot looks whether a wall is still there; the next, twice that.
_DOUBT_EPISODES = 2
#: The columns of its log. The first five are those of a trace.
_TICK, _X, _Y, _STATE, _EMITS, _HEADING, _COMMAND, _OBEYED, _SENSED = 0, 1, 2, 3, 4, 5, 6, 8, 10


class Calibrator:
    """Control calls `note` and `probing`. The job that `study` returns may run on any thread."""

    def __init__(self, nominal: SwarmTask, number: int = 0) -> None:
        self._nominal = nominal
        #: The corrected settings, and the task that has them.
        self.model: Model = {}
        self.task = nominal
        #: The same, to steer by. It lacks the found walls that are due for another look.
        self.steering = nominal
        self._doubted: Model = {}
        self._patience = _DOUBT_EPISODES * (number + 1) * nominal.settings.ticks
        self._findings, self._news = Findings(), News()
        self._mapper, self._scans = Mapper(nominal, self._findings), deque[Scan](maxlen=_SCANS)
        self._log: deque[Sequence[float]] = deque(maxlen=_SENSE_TICKS)
        self._openings: deque[Floats] = deque(maxlen=_OPENINGS)
        self._witnesses: dict[str, deque[Sequence[float]]] = {}
        self._votes: list[Votes] = [{} for _ in nominal.fitted]
        self._episode = -1
        self._unshared = self._unstudied = 0  # ticks

    def note(
        self,
        tick: int,
        episode: int,
        percept: Percept,
        intent: Intent,
        command: Command,
        obeyed: tuple[bool, bool],
    ) -> None:
        """`obeyed` says whether the last speed and turn rate got past the guard."""
        if episode != self._episode or (self._log and tick <= self._log[-1][_TICK]):
            self._log.clear()
            self._witnesses.clear()
        (x, y, heading), heard = percept.pose, map(percept.beacons.get, self._nominal.beacons)
        own = tick, x, y, intent.state, intent.emission is not None
        self._log.append((*own, heading, *command, *obeyed, *percept.facts, *map(bool, heard)))
        self._episode = episode
        self._unshared, self._unstudied = self._unshared + 1, self._unstudied + 1

    def note_echoes(self, echoes: Floats, percept: Percept) -> None:
        """After `note`: the bearing and the distance of each, from the robot's range sensors."""
        rows = list(islice(reversed(self._log), 3))
        if len(rows) == 3:  # a scan is about a tick old
            pose = Pose(rows[1][_X], rows[1][_Y], rows[1][_HEADING])
            blur = float(np.ptp(np.unwrap([row[_HEADING] for row in rows]))) / 2
            self._scans.append(Scan(int(rows[0][_TICK]), pose, blur, echoes, percept.neighbours))

    def probing(self, command: Command) -> Command:
        """At a limit that it has lowered it asks for the whole, to see when that is back."""
        if not self.model:
            return command
        nominal, model = self._nominal.settings, self.task.settings
        limits = (model.max_speed, nominal.max_speed), (model.max_turn_rate, nominal.max_turn_rate)
        return Command._make(
            math.copysign(whole, part) if limit < whole and abs(part) > 0.999 * limit else part
            for part, (limit, whole) in zip(command, limits, strict=True)
        )

    def trace(self) -> Trace:
        """For its neighbours: its ticks since the last call."""
        count, self._unshared = min(self._unshared, MAX_TRACE), 0
        rows = list(islice(reversed(self._log), count if self._nominal.fitted else 0))
        return [
            (int(tick), round(x, 3), round(y, 3), int(state), bool(emits))
            for tick, x, y, state, emits, *_ in reversed(rows)
        ]

    def news(self) -> News:
        """For its neighbours: some of its own findings, once after each study."""
        news, self._news = self._news, {}
        return news

    def study(
        self,
        traces: Mapping[str, Trace],
        failed: int,
        models: Sequence[Model] = (),
        news: Mapping[str, News] = {},
    ) -> Callable[[], None]:
        """A generation's work, with what the robots that it has heard in it have said."""
        for name, trace in traces.items():
            if trace and (name in self._witnesses or len(self._witnesses) < _MOST_WITNESSES):
                self._witnesses.setdefault(name, deque(maxlen=_SENSE_TICKS)).extend(trace)
        log, scans = list(self._log), list(self._scans)
        self._scans.clear()
        witnesses = None
        if self._nominal.fitted and log and self._unstudied >= _SENSE_TICKS / 2:
            self._unstudied, witnesses = 0, {n: list(t) for n, t in self._witnesses.items()}

        def work() -> None:
            found: dict[str, Any] = {"failed": max(failed, self._nominal.settings.failed)}
            rows = np.array(log)
            if len(rows) > 1 and self._nominal.settings.has_pose:
                worlds = self._nominal.settings, self.task.settings
                found |= fit_motion(*worlds, *_driving(rows[-_MOTION_TICKS:]))
            if len(rows) > 2:
                found |= fit_readings(self._nominal, self.task, rows[:, _SENSED:])
            if witnesses is not None:
                found |= self._unsealed_reports(rows, models) | self._senses(rows, witnesses)
            self.correct(self.model | found)
            if len(rows) > _UNSETTLED_TICKS:
                self._survey(rows, scans, news)

        return work

    def _survey(self, rows: Floats, scans: Sequence[Scan], news: Mapping[str, News]) -> None:
        """The layout and the rules, by its own findings and those of its neighbours."""
        findings, world, now = self._findings, self.task.settings, int(rows[-1, _TICK])
        findings.rewind(now)
        for sender, told in news.items():
            findings.hear(sender, told, now)
        for path, value in self._estimates(rows).items():
            if path in findings.held or value != world.value_at(path):
                findings.see(path, value, now)
        self.correct(self.model | findings.settings(world))
        if world.has_pose and world.edge == "wall" and world.robot_radius:
            self._map(rows[-_MOTION_TICKS:], scans, now)
        self._news = self._news or findings.news()

    def _estimates(self, rows: Floats) -> Model:
        task, found = self._nominal, Model()
        if not isinstance(task, PartTask):
            return found
        lived, first = _lived(task, rows), int(rows[0, _TICK])
        opened = self._openings and self._openings[-1][0, _TICK] == first
        opening = min(_OPENING_TICKS, task.settings.ticks // 3)
        if first % task.settings.ticks == 0 and len(rows) >= opening > 0 and not opened:
            self._openings.append(rows[:opening])
            lived = lived._replace(openings=[_lived(task, each) for each in self._openings])
        for part in task.parts:
            found |= part.estimate(lived, self.task.settings)
        return found

    def _map(self, rows: Floats, scans: Sequence[Scan], now: int) -> None:
        pushes = contacts(self.task.settings, *_driving(rows))[: 1 - _UNSETTLED_TICKS]
        rows = rows[: len(pushes)]  # whether a move was held back shows only some ticks later
        self._mapper.feel(rows[:, _TICK], rows[:, _X] + 1j * rows[:, _Y], pushes)
        if scans:
            self._mapper.look(scans)
        self.correct(self.model | self._mapper.walls())
        self._doubt(self.model | self._mapper.walls(since=now - self._patience))

    def _doubt(self, model: Model) -> None:
        """A robot that always went round a wall would never see it go."""
        if len(walls_in(model)) >= len(walls_in(self.model)):
            self.steering, self._doubted = self.task, {}
        elif model != self._doubted:
            self.steering, self._doubted = self._world(model) or self.task, model

    def _unsealed_reports(self, rows: Floats, models: Sequence[Model]) -> Model:
        """Those that find a sense dead stop using it, which leaves the rest with no evidence.

        So a robot that has sensed nothing by it follows most of its swarm.
        """
        nominal, found = self._nominal, Model()
        for fit in nominal.fitted:
            dead = sum(model.get(fit.setting) == 0 for model in models)
            if (
                dead > max(nominal.agents / 2, 1)
                and not rows[:, _SENSED + nominal.sense_of(fit)].any()
            ):
                found[fit.setting] = type(getattr(nominal.settings, fit.setting))(0)
        return found

    def recall(self, model: Model) -> None:
        """Start from the model of an earlier run."""
        self.correct(model)
        self._mapper.recall(self.model)

    def correct(self, settings: Model) -> None:
        if (model := self._differences(settings)) != self.model and (task := self._world(model)):
            self.task, self.steering, self.model, self._doubted = task, task, model, {}

    def _differences(self, settings: Model) -> Model:
        nominal = self._nominal.settings
        return {name: value for name, value in settings.items() if value != nominal.value_at(name)}

    def _world(self, settings: Model) -> SwarmTask | None:
        return world_with(self._nominal, self._differences(settings))

    def _senses(self, rows: Floats, witnesses: Mapping[str, list[Sequence[float]]]) -> Model:
        assert isinstance(self._nominal, PartTask) and isinstance(self.task, PartTask)
        first, world = rows[0, _TICK], self._nominal.settings
        ticks = (rows[:, _TICK] - first).astype(int)
        ticks, rows = ticks[ticks < 2 * _SENSE_TICKS], rows[ticks < 2 * _SENSE_TICKS]
        alone = np.zeros((ticks[-1] + 1, 2, 4))  # whoever was not heard is far away
        alone[:, :, 0] = np.array([-10, 10]) * (world.width + world.height)
        alone[ticks, 0] = rows[:, _X : _EMITS + 1]
        pairs, walls = {name: alone.copy() for name in witnesses}, walls_in(self.model)
        for name, pair in pairs.items():
            trace = np.array(witnesses[name])
            at = trace[:, _TICK] - first
            kept = (at >= 0) & (at < len(alone)) & (trace[:, _STATE] < len(self._nominal.states))
            pair[at[kept].astype(int), 1] = trace[kept, _X:]
            hidden = behind_walls(pair, walls)
            pair[hidden, 1] = alone[hidden, 1]
        found: Model = {}
        for fitter, votes in zip(fitters_of(self._nominal), self._votes, strict=True):
            found |= fitter.corrections(self.task, pairs, ticks, rows[:, _SENSED:] != 0, votes)
        return found

    def state(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "log": np.array(self._log),
            "witnesses": [[name, list(trace)] for name, trace in self._witnesses.items()],
            "votes": self._votes,
            "findings": [self._findings.state(), self._news, self._doubted, [*self._openings]],
            "counts": [self._episode, self._unshared, self._unstudied],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.correct(state["model"])
        self._log = deque(state["log"].tolist(), _SENSE_TICKS)
        self._witnesses = {name: deque(trace, _SENSE_TICKS) for name, trace in state["witnesses"]}
        self._votes = state["votes"]
        if "findings" in state:  # which an earlier release did not keep
            findings, news, doubted, openings = state["findings"]
            self._openings.extend(openings)
            self._findings.restore(findings)
            self._news = {thing: (value, tick) for thing, (value, tick) in news.items()}
            self._doubt(doubted or self.model)
        self._episode, self._unshared, self._unstudied = state["counts"]


def world_with(nominal: SwarmTask, model: Model) -> SwarmTask | None:
    """None for one that the task refuses, or in which no episode can begin."""
    with suppress(UserError, ValueError):
        task = nominal.changed(model)
        task.arena(0)
        return task
    return None


def _lived(task: PartTask, rows: Floats) -> Lived:
    facts = (name for name in task.readings if name not in task.beacons)
    readings = {name: rows[:, _SENSED:][:, task.rows[name]] for name in facts}
    behaviours = np.take(task.states, rows[:, _STATE].astype(int))
    return Lived(rows[:, _X], rows[:, _Y], behaviours, readings)


def _driving(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Each tick's command and pose, and whether the command reached the base whole."""
    obeyed = np.roll(rows[:, _OBEYED : _OBEYED + 2], -1, axis=0)
    obeyed[:-1][np.diff(rows[:, _TICK]) != 1] = 0
    return rows[:, _COMMAND : _COMMAND + 2], rows[:, [_X, _Y, _HEADING]], obeyed


@cache
def fitters_of(nominal: PartTask) -> list[SenseFitter]:
    """The robots of one process share them."""
    return [SenseFitter(nominal, fit) for fit in nominal.fitted]
