"""The world as it really is at each tick, of which the robots are told nothing."""

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.arrays import Floats
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.task import Task
from geese_swarm.sim.swarm import SwarmTask

#: What the robots and their world must agree on, to take turns at all.
_SHARED = "agents", "ticks", "period"


def scoring_task(config: Config, task: Task, tick: int) -> Task:
    """The world in which a champion is held out: for a swarm's, as the events left it at `tick`."""
    if tick and isinstance(task, SwarmTask):
        return Reality(config, task, tick).task_with_failures
    return config.real_task(task)


class Reality:
    """A config's `reality`, `swarm.events` and `swarm.genome_loss`, as a run goes on."""

    def __init__(self, config: Config, nominal: SwarmTask, tick: int = 0) -> None:
        self._swarm, self._seed, self._names = config.swarm, config.seed, config.robot_names
        self._events = list(config.swarm.events)  # in order
        self.task = config.real_task(nominal)
        #: For whole episodes: `task`, with as many failed robots as there are by now.
        self.task_with_failures = self.task
        #: The robots that stand still and silent.
        self.failed: set[int] = set()
        self._generation = -1
        self._range, self._places = config.genome_range, np.empty((0, 2))
        self.reach(tick)

    @classmethod
    def check(cls, config: Config, nominal: SwarmTask) -> None:
        """Refuse, before a run begins, what could not come about in it."""
        names, events = config.robot_names, config.swarm.events
        for changes in config.reality, *(event.reality for event in events):
            for name in _SHARED:
                if name in changes and changes[name] != getattr(nominal.settings, name):
                    raise UserError(
                        f"reality.{name}: a swarm's robots must know it; set task.{name}"
                    )
        for number, event in enumerate(events):
            for name in set(event.fail) - set(names):
                raise UserError(f"swarm.events.{number}.fail: {unknown('robot', name, names)}")
        reality = cls(config, nominal)
        for tick in sorted({0, *(event.tick for event in events)}):
            reality.reach(tick)
            reality.task.check()
            reality.task.arena(0)
        if len(reality.failed) == len(names):
            raise UserError("swarm.events: every robot fails; leave one at least")

    def reach(self, tick: int) -> None:
        while self._events and self._events[0].tick <= tick:
            event = self._events.pop(0)
            self.failed.update(map(self._names.index, event.fail))
            if event.reality:
                self.task = self.task.in_reality(event.reality, self._swarm.calibrate)
            failed = min(self.task.settings.failed + len(self.failed), self.task.agents - 1)
            self.task_with_failures = self.task.changed({"failed": failed})
        generation = tick // self._swarm.generation_ticks
        if self._swarm.genome_loss and generation != self._generation:
            self._generation = generation
            rng = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=[generation]))
            self._lost = rng.random((len(self._names),) * 2) < self._swarm.genome_loss

    def place(self, poses: Floats) -> None:
        """Robots without a pose cannot tell who is out of range, so the radio must."""
        if not self.task.settings.has_pose:
            self._places = poses[:, :2]

    def unheard(self, robot: int) -> list[int]:
        """The robots whose announcements do not get through to this one, in this generation."""
        lost = np.flatnonzero(self._lost[robot]).tolist() if self._swarm.genome_loss else []
        if len(places := self._places):
            lost += np.flatnonzero(np.hypot(*(places - places[robot]).T) >= self._range).tolist()
        return sorted(self.failed.union(lost))
