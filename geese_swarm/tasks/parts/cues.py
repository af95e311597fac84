"""Cues: a robot marks a square of the floor with the place where it believes a zone to lie."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Needs, SettingError, Settings
from geese_swarm.sim.body import F
from geese_swarm.sim.group import first_of
from geese_swarm.sim.linker import robot_step, vector_step
from geese_swarm.sim.part import AT_X, AT_Y, ON, Behaviour, Condition, Part, members
from geese_swarm.sim.simd import index, lowest_bit
from geese_swarm.sim.swarm import Disc, Fit
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.signals import believe, tell

_MOST_A_SIDE = 2000
#: The last tick on which a cell's cue shows, the place that it tells of, and where it was dropped.
_CUE = np.dtype([("until", np.int32)] + [(name, F) for name in ("told_x", "told_y", "x", "y")])


@inlined
def _cue_under(world: Any, robot: int) -> Any:
    middle, last = F(len(world.marks) // 2), F(len(world.marks) - 1)
    column = (world.x[robot] - world.cue_middle[0]) / world.cue_size + middle
    row = (world.y[robot] - world.cue_middle[1]) / world.cue_size + middle
    return world.marks[index(min(max(row, F(0)), last)), index(min(max(column, F(0)), last))]


@robot_step
def _drop(world: Any, robot: int) -> None:
    if world.emission[ON, robot]:
        cue = _cue_under(world, robot)
        cue.until = world.last_cue[0] = world.tick + world.cue_ticks
        cue.told_x, cue.told_y = world.emission[AT_X, robot], world.emission[AT_Y, robot]
        cue.x, cue.y = world.x[robot], world.y[robot]


@vector_step
def _feel(world: Any, robot: Any, bit: int) -> None:
    world.cues[ON][robot] = 0
    readers = members(world, robot, world.heeds[robot] & bit != 0)
    while readers and world.last_cue[0] >= world.tick:
        one = index(first_of(robot) + lowest_bit(readers))
        cue, readers = _cue_under(world, one), readers & (readers - 1)
        if cue.until >= world.tick and in_sight(
            world.walls, world.x[one], world.y[one], cue.x, cue.y
        ):
            world.cues[ON, one], world.cues[AT_X, one], world.cues[AT_Y, one] = (
                1,
                cue.told_x,
                cue.told_y,
            )


@vector_step
def _read(world: Any, robot: Any, kind: int) -> None:
    believe(world, robot, kind, world.cues)


_USED = Needs("task.cues", lambda config: getattr(config.task, "cues", True))


class CueSizes(Settings):
    cue_size: Annotated[float, _USED] = Field(0.4, gt=0, le=1e6)
    cue_ticks: Annotated[int, _USED] = Field(60, ge=0, le=10**7)


class CueSettings(CueSizes):
    cues: str | None = None  # the zone that they tell of


class Cues(Part):
    Settings = CueSettings
    optional = True
    needed_by = "on_cues", "pickcues"
    beacons = ("cues",)
    readings = {"cues": np.zeros(3)}
    conditions = {"on_cues": Condition("it is on a cue", "it is on no cue", "cues")}
    causes = {"on_cues": "dropcues"}
    fitted = (Fit("cue_ticks", "cues"),)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        kind = settings.zone_names.index(settings.cues)
        self.behaviours = {
            "dropcues": Behaviour("dropping cues", "drop cues", tell(kind), _drop),
            "pickcues": Behaviour("reading cues", "read cues", _read(kind)),
        }

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.cues)

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        return [_feel(self.task.bit_of(self))]

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        middle = np.reshape(self.task.bounds, (2, 2)).mean(axis=0).astype(F)
        return {"cue_middle": middle} | {
            n: getattr(self.settings, n) for n in CueSizes.model_fields
        }

    @cached_property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        x0, y0, x1, y1 = self.task.bounds
        if (cells := max(x1 - x0, y1 - y0) / self.settings.cue_size) > _MOST_A_SIDE:
            reason = f"cue_size must be at least 1/{_MOST_A_SIDE} of the arena"
            raise SettingError(("task",), reason)
        marks = np.zeros((2 * (int(cells / 2) + 1),) * 2, _CUE)
        marks["until"] = -1
        return {"marks": marks, "last_cue": np.array([-1])}

    def check(self) -> None:
        self.arrays  # noqa: B018

    def draw(self, world: Any) -> list[Disc]:
        size, showing = self.settings.cue_size, world.marks["until"] >= world.tick.array[0]
        cells = (np.argwhere(showing) - len(showing) // 2 + 0.5) * size + world.cue_middle[::-1]
        return [Disc("cue", x, y, size / 2) for y, x in cells.tolist()]
