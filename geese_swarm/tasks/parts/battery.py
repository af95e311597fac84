"""A battery: it drains, a zone fills it, and a robot with an empty one stands still."""

from typing import Any

from pydantic import Field

from geese_swarm.core.settings import Settings
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, vector_step
from geese_swarm.sim.part import Condition, Part, Term, credit
from geese_swarm.sim.simd import broadcast, minimum, positive, where
from geese_swarm.sim.swarm import Box

#: The reading `battery_level`. A real battery, as an input, gives only the first two, so the
#: virtual one never stops a robot that has a real one.
_FINE, _LOW, _EMPTY = 0.0, 1.0, 2.0
_FULL = 0.95


@vector_step
def _read_gauge(world: Any, robot: Any) -> None:
    charge = world.charge[robot]
    level = where(charge < world.low_charge, _LOW, _FINE)
    world.battery_level[robot] = where(charge > 0, level, _EMPTY)
    world.battery_full[robot] = charge >= _FULL


@vector_step
def _run_out(world: Any, robot: Any) -> None:
    world.throttle[subset(robot, world.battery_level[robot] == _EMPTY)] = 0


@vector_step
def _drain_or_fill(world: Any, robot: Any, charger: int) -> None:
    """It drains at rest too, or a robot could keep watch for ever without a charger."""
    change = where(world.stands_on[charger][robot] > 0, world.fill, -world.drain)
    world.charge[robot] = minimum(positive(world.charge[robot] + change), broadcast(1.0))


@robot_step
def _score_stranded(world: Any, robot: int, weight: float) -> None:
    credit(world, robot, weight * (world.charge[robot] == 0))


class Charge(Settings):
    ticks: int = Field(ge=1, le=10**6)  # from full to empty
    charger: str  # the zone that charges it
    charge_ticks: int = Field(50, ge=1, le=10**6)  # on the charger, from empty to full
    low: float = Field(0.3, gt=0, lt=_FULL)  # the share below which `battery_low` holds


class BatterySettings(Settings):
    battery: Charge | None = None


class Battery(Part):
    Settings = BatterySettings
    terms = {"stranded": Term(_score_stranded, unit="robots")}
    slows = True
    per_robot = {"charge": 1.0}
    readings = {"battery_level": _FINE, "battery_full": 0.0}
    conditions = {
        "battery_low": Condition("its battery is low", "its battery is not low", "battery_level"),
        "battery_full": Condition("its battery is full", "its battery is not full", "battery_full"),
    }
    never = ("battery_low battery_full",)
    sense, act = (_read_gauge,), (_run_out,)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        given = settings.battery
        rates = {"drain": 1 / given.ticks, "fill": 1 / given.charge_ticks}
        self.arena_constants = rates | {"low_charge": given.low}
        self.update = [_drain_or_fill(task.zone(given.charger, "battery", "charger"))]

    def draw(self, world: Any) -> list[Box]:
        """A bar beside each robot, as long as its charge."""
        size, robots = 1.5 * float(self.task.body.radius), world.robots
        rows = zip(
            *(each[:robots].tolist() for each in (world.x, world.y, world.charge)), strict=True
        )
        return [
            Box("battery charge", x, y + size, size * charge, size / 6)
            for x, y, charge in rows
            if charge
        ]
