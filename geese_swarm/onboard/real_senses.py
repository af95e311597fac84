"""Puts a real robot's own readings in place of those that the arena works out for it."""

import math
from typing import Any

import numpy as np

from geese_swarm.core.errors import unknown
from geese_swarm.core.settings import SettingError
from geese_swarm.safety.wiring import Readings, Wiring
from geese_swarm.sim.swarm import Percept
from geese_swarm.tasks.parts.light import light_readings
from geese_swarm.tasks.parts.proximity import reading_at
from geese_swarm.tasks.parts.range_and_bearing import packet_readings
from geese_swarm.tasks.parts.zones import TOLD, Zones

#: The ground sensor's reading for each of its conditions that an input can give.
_SHADES = {"on_black": 0.0, "on_white": 1.0}
#: A robot that is told one of these is also told a place, which a true or false cannot give.
_WITH_A_PLACE = ("item_seen",)
#: Sensors whose input is a list of points in the robot's own frame, and what they then read.
_FROM_POINTS = {"light": light_readings, "neighbours": packet_readings}


class RealSenses:
    def __init__(self, task: Any, wiring: Wiring) -> None:
        """Raises SettingError for an input that the task has no use for."""
        self._task, self._wiring = task, wiring
        words = getattr(task, "vocabulary", None)
        self._conditions = {
            name: each
            for name, each in (words.conditions.items() if words else ())
            if each.source in task.readings.keys() - {*task.beacons, *_WITH_A_PLACE}
            or (name in _SHADES and each.source == "colour")
        }
        sensors = [name for name in _FROM_POINTS if task.settings.value_at(f"sensors.{name}")]
        #: The inputs that come as a PoseArray.
        self.of_points = [*task.beacons, *sensors]
        known = [*self._conditions, *self.of_points]
        for name in wiring.inputs.keys() - known:
            raise SettingError(("inputs", name), unknown("input", name, known))
        self._real = {task.rows["proximity"].start + n for n in self._rays} if self._rays else set()
        for name in wiring.inputs.keys() - task.beacons:
            self._real.update(self._rows_of(name))

    @property
    def virtual(self) -> list[str]:
        """The readings that only the arena can give. Conditions stand for those that they test."""
        task, rows = self._task, np.arange(len(self._task.blank_rows))
        named = {self._rows_of(name)[0]: name for name in self._conditions}
        for name in _FROM_POINTS.keys() & self.of_points:
            named |= dict.fromkeys(self._rows_of(name), name)
        lacking = (
            named.get(row, name)
            for name in task.readings.keys() - self._wiring.inputs.keys()
            for row in np.atleast_1d(rows[task.rows[name]]).tolist()
            if row not in self._real
        )
        return sorted({*lacking})

    def merged(self, percept: Percept, readings: Readings) -> Percept:
        """The percept has no facts if all of them are real."""
        task, beacons = self._task, dict(percept.beacons)
        blank = task.blank_rows[: task.fact_count] if self._real else []
        virtual = np.array(percept.facts or blank, float)
        facts, real = virtual.copy(), list(self._real)
        facts[real] = np.take(blank, real)
        if self._rays:
            facts[task.rows["proximity"]] = self._proximity(readings)
        for name, value in readings.inputs.items():
            if name in _FROM_POINTS:
                for reading, sensed in _FROM_POINTS[name](value, task.settings).items():
                    facts[task.rows[reading]] = sensed
            elif isinstance(value, list):
                beacons[name] = value[:1]
            elif self._conditions[name].source == "on_zone" and task.settings.has_pose:
                self._put_zone(name, value, percept, virtual, facts)
            elif value and self._conditions[name].source == "colour":
                facts[self._rows_of(name)] = _SHADES[name]
            elif value:
                rows, level = self._rows_of(name), math.floor(self._conditions[name].above) + 1
                facts[rows] = np.maximum(facts[rows], level)
        heard = {kind: places for kind, places in beacons.items() if places}
        return percept._replace(facts=facts.tolist(), beacons=heard)

    def holds(self, zone: str, percept: Percept) -> bool:
        """Whether a merged percept shows the robot on that zone."""
        name = f"on_{zone}"
        shown = _SHADES[name] if self._conditions[name].source == "colour" else 1
        return bool(percept.facts[self._rows_of(name)[0]] == shown)

    @property
    def _rays(self) -> range:
        return range(self._task.settings.sensors.proximity.rays if self._wiring.proximity else 0)

    def _rows_of(self, name: str) -> list[int]:
        task, rows = self._task, self._task.rows
        if name in _FROM_POINTS:
            readings = _FROM_POINTS[name]([], task.settings).items()
            return [task.row_of(each, row) for each, it in readings for row in range(np.size(it))]
        condition = self._conditions[name]
        if condition.source == "colour":
            return list(range(rows["ground"].start, rows["ground"].stop))
        return [task.row_of(condition.source, condition.row)]

    def _proximity(self, readings: Readings) -> Any:
        """Each ray has the nearest echo in its sector."""
        world = self._task.settings
        sensor, (bearings, distances) = (
            world.sensors.proximity,
            np.reshape(readings.echoes, (-1, 2)).T,
        )
        sectors = np.rint((bearings - sensor.first) / math.tau * sensor.rays).astype(int)
        nearest = np.full(sensor.rays, math.inf)
        np.minimum.at(nearest, sectors % sensor.rays, distances - world.robot_radius)
        return reading_at(nearest, sensor)

    def _put_zone(self, name: str, on: bool, percept: Percept, virtual: Any, facts: Any) -> None:
        """Where the arena shows no such zone, the robot remembers the place where it felt one."""
        task, (row,) = self._task, self._rows_of(name)
        zones = task.part(Zones)
        zone = zones.names[self._conditions[name].row]
        known = zone in zones.told and any(it.known for it in zones.zones if it.name == zone)
        facts[row] = 1 if on else TOLD * known
        if on and zone in zones.told and not virtual[row]:
            places = [task.row_of(axis, zones.told.index(zone)) for axis in ("zone_x", "zone_y")]
            facts[places] = percept.pose[:2]
