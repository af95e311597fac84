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
from geese_swarm.onboard.calibration.evidence import MAX_TRACE, Model, Trace
from geese_swarm.onboard.calibration.motion import fit_motion, obstructed
from geese_swarm.onboard.calibration.readings import fit_readings
from geese_swarm.onboard.calibration.senses import SenseFitter, Votes
from geese_swarm.sim.drive import Command
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.swarm import Intent, Percept, SwarmTask

_MOTION_TICKS, _SENSE_TICKS = 150, 300
_MOST_WITNESSES, _OBSTRUCTED_TICKS = 11, 25
#: The columns of its log. The first five are those of a trace.
_TICK, _X, _Y, _STATE, _EMITS, _HEADING, _COMMAND, _OBEYED, _SENSED = 0, 1, 2, 3, 4, 5, 6, 8, 10


class Calibrator:
    """Control calls `note` and `probing`. The job that `study` returns may run on any thread."""

    def __init__(self, nominal: SwarmTask) -> None:
        self._nominal = nominal
        #: The corrected settings, and the task that has them.
        self.model: Model = {}
        self.task = nominal
        #: Where it was last held up by something that is not in its model.
        self.obstructed_at: tuple[float, ...] | None = None
        self._log: deque[Sequence[float]] = deque(maxlen=_SENSE_TICKS)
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

    def study(
        self, traces: Mapping[str, Trace], failed: int, models: Sequence[Model] = ()
    ) -> Callable[[], None]:
        """A generation's work. `traces` and `models` are of the robots that it has heard in it."""
        for name, trace in traces.items():
            if trace and (name in self._witnesses or len(self._witnesses) < _MOST_WITNESSES):
                self._witnesses.setdefault(name, deque(maxlen=_SENSE_TICKS)).extend(trace)
        log = list(self._log)
        witnesses = None
        if self._nominal.fitted and log and self._unstudied >= _SENSE_TICKS / 2:
            self._unstudied, witnesses = 0, {n: list(t) for n, t in self._witnesses.items()}

        def work() -> None:
            found: dict[str, Any] = {"failed": max(failed, self._nominal.settings.failed)}
            rows = np.array(log)
            if len(rows) > 1 and self._nominal.settings.has_pose:
                found |= self._motion(rows[-_MOTION_TICKS:])
            if len(rows) > 2:
                found |= fit_readings(self._nominal, self.task, rows[:, _SENSED:])
            if witnesses is not None:
                found |= self._unsealed_reports(rows, models) | self._senses(rows, witnesses)
            self.correct(self.model | found)

        return work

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

    def correct(self, settings: Model) -> None:
        nominal = self._nominal.settings
        model = {name: value for name, value in settings.items() if value != nominal.value_at(name)}
        if model != self.model:
            with suppress(UserError):  # a world that the task refuses is no better a model
                self.task, self.model = self._nominal.changed(model), model

    def _motion(self, rows: Floats) -> Model:
        obeyed = np.roll(rows[:, _OBEYED : _OBEYED + 2], -1, axis=0)
        obeyed[:-1][np.diff(rows[:, _TICK]) != 1] = 0
        commands, poses = rows[:, _COMMAND : _COMMAND + 2], rows[:, [_X, _Y, _HEADING]]
        held = obstructed(self._nominal.settings, commands, poses) & (obeyed[:-1, 0] > 0)
        if np.count_nonzero(held) >= _OBSTRUCTED_TICKS:
            self.obstructed_at = tuple(poses[:-1][held][-1, :2].round(1).tolist())
        return fit_motion(self._nominal.settings, self.task.settings, commands, poses, obeyed)

    def _senses(self, rows: Floats, witnesses: Mapping[str, list[Sequence[float]]]) -> Model:
        assert isinstance(self._nominal, PartTask) and isinstance(self.task, PartTask)
        first, world = rows[0, _TICK], self._nominal.settings
        ticks = (rows[:, _TICK] - first).astype(int)
        ticks, rows = ticks[ticks < 2 * _SENSE_TICKS], rows[ticks < 2 * _SENSE_TICKS]
        alone = np.zeros((ticks[-1] + 1, 2, 4))  # whoever was not heard is far away
        alone[:, :, 0] = np.array([-10, 10]) * (world.width + world.height)
        alone[ticks, 0] = rows[:, _X : _EMITS + 1]
        pairs = {name: alone.copy() for name in witnesses}
        for name, pair in pairs.items():
            trace = np.array(witnesses[name])
            at = trace[:, _TICK] - first
            kept = (at >= 0) & (at < len(alone)) & (trace[:, _STATE] < len(self._nominal.states))
            pair[at[kept].astype(int), 1] = trace[kept, _X:]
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
            "counts": [self._episode, self._unshared, self._unstudied],
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        self.correct(state["model"])
        self._log = deque(state["log"].tolist(), _SENSE_TICKS)
        self._witnesses = {name: deque(trace, _SENSE_TICKS) for name, trace in state["witnesses"]}
        self._votes = state["votes"]
        self._episode, self._unshared, self._unstudied = state["counts"]


@cache
def fitters_of(nominal: PartTask) -> list[SenseFitter]:
    """The robots of one process share them."""
    return [SenseFitter(nominal, fit) for fit in nominal.fitted]
