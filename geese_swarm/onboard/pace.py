"""How fast a robot searches, how often robots exchange genomes, and when a search rests."""

import math
from typing import Any, cast

from geese_swarm.config import Config
from geese_swarm.sim.settings import WorldSettings

_ROBOT_STEPS_A_SECOND = 720_000  # our guess at half a core of a Raspberry Pi 4
_MAX_A_SECOND = 200  # however short an episode is, its program must be bred and parsed
_SIMULATIONS_AN_EXCHANGE = 50  # more frequent exchanges would bring little that is new
_WINDOW = 200  # generations over which the held genome's fitness is averaged
#: Windows without a gain, after which a search rests: a robot's own, and all of a swarm's.
_PATIENCE, _SWARM_PATIENCE = 2, 24
_GAIN = 0.03  # as a share of the best window's fitness


def simulations_per_tick(config: Config) -> float:
    """In real time this is only the estimate by which exchanges are spaced."""
    world, given = cast(WorldSettings, config.task), config.swarm.simulations_per_second
    if given is None or config.swarm.mode == "realtime":
        given = min(_ROBOT_STEPS_A_SECOND / (world.agents * world.ticks), _MAX_A_SECOND)
    return given * world.period


def exchange_ticks(config: Config) -> int:
    """The ticks between announcements. They divide `swarm.generation_ticks`."""
    ticks = config.swarm.generation_ticks
    if config.algorithm != "geese" or config.swarm.programs or not config.geese.alone:
        return ticks
    wanted = min(math.ceil(_SIMULATIONS_AN_EXCHANGE / simulations_per_tick(config)), ticks)
    return next(count for count in range(wanted, 0, -1) if ticks % count == 0)


class Plateau:
    """Tells whether a search has stopped gaining, from the held genome's fitness."""

    def __init__(self, robots: int) -> None:
        self._patience = max(_PATIENCE, _SWARM_PATIENCE / robots)
        self._total, self._count = 0.0, 0
        self._best: float | None = None
        self._flat = 0

    @property
    def reached(self) -> bool:
        return self._flat >= self._patience

    def note(self, fitness: float) -> None:
        """Call after each generation."""
        self._total, self._count = self._total + fitness, self._count + 1
        if self._count == _WINDOW:
            mean, best = self._total / _WINDOW, self._best
            if best is None or mean > best + _GAIN * abs(best):
                self._best, self._flat = mean, 0
            else:
                self._flat += 1
            self._total, self._count = 0.0, 0

    def state(self) -> list[Any]:
        return [self._total, self._count, self._best, self._flat]

    def restore(self, state: list[Any]) -> None:
        self._total, self._count, self._best, self._flat = state
