"""What the robots believed of their world through a run, beside the truth that they never saw."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from geese_swarm.config import Config
from geese_swarm.onboard.calibration.evidence import WALLS, walls_in
from geese_swarm.reporting.events import episode_marks, setting_text, tick_marks
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import Plot, slug
from geese_swarm.reporting.report.recording import Correction
from geese_swarm.reporting.tables import TextTable, name_order
from geese_swarm.storage.episodes import EpisodeSummary

_UNDONE_HUE, _TRUTH_HUE = 1, 10
_MAX_TICKS_LISTED = 6
_LEVELS: dict[type, str] = {list: ": how far it has moved", str: ": 1 where it is not as told"}

Points = list[tuple[float, float]]


class Models:
    """The robots' corrections up to tick `end`. A failed robot's model ends with it."""

    def __init__(self, config: Config, corrections: Sequence[Correction], end: int) -> None:
        self._config, self._end = config, end
        self._nominal = {each.setting: config.task.value_at(each.setting) for each in corrections}
        self._fails = {
            name: event.tick for event in config.swarm.events[::-1] for name in event.fail
        }
        self.corrections = [
            each._replace(value=self._shown(each))
            for each in corrections
            if each.setting.split(".")[0] in type(config.task).model_fields
            and each.tick <= self._fails.get(each.robot, each.tick)
        ]
        self._nominal[WALLS] = 0
        self._histories: dict[str, dict[str, list[Correction]]] = {}  # by setting, then by robot
        for each in sorted(self.corrections, key=lambda it: (it.setting, name_order(it.robot))):
            self._histories.setdefault(each.setting, {}).setdefault(each.robot, []).append(each)

    def _shown(self, correction: Correction) -> Any:
        if correction.setting == WALLS:
            return len(walls_in({WALLS: correction.value}))
        undone = correction.change == "undone"
        return self._nominal[correction.setting] if undone else correction.value

    def table(self) -> TextTable:
        """Who corrected what, and when."""
        rows = [
            [
                name,
                robot,
                *(_ticks(own, it) for it in ("corrected", "undone")),
                setting_text(own[-1].value, name),
            ]
            for name, robots in self._histories.items()
            for robot, own in robots.items()
        ]
        return TextTable(["Setting", "Robot", "Corrected at tick", "Undone at", "Last value"], rows)

    def plots(self, simulated: bool) -> list[Plot]:
        return [self._plot(name, simulated) for name in self._histories]

    def _plot(self, name: str, simulated: bool) -> Plot:
        robots, lines, level = self._histories[name], [], partial(self._level, name)
        for robot, own in robots.items():
            values = [(0, level(self._nominal[name])), *((it.tick, level(it.value)) for it in own)]
            if steps := _steps(values, min(self._fails.get(robot, self._end), self._end)):
                lines.append(Line.through("", steps, 0, "-")._replace(width=0.7))
        for change, hue, style in ("corrected", 0, "o"), ("undone", _UNDONE_HUE, "x"):
            found = [each for own in robots.values() for each in own if each.change == change]
            if points := [(it.tick, y) for it in found if (y := level(it.value)) is not None]:
                count = len({each.robot for each in found})
                label = f"{change.capitalize()} by {count} robot{'s' * (count > 1)}"
                lines.append(Line.through(label, points, hue, style))
        if simulated and name != WALLS:
            truth = _steps([(tick, level(value)) for tick, value in self._truth(name)], self._end)
            lines += [Line.through("The simulation", truth, _TRUTH_HUE, "--")] if truth else []
        label = "Cells of wall" if name == WALLS else name + _LEVELS.get(self._kind(name), "")
        svg = line_plot(lines, "Tick", label, marks=tick_marks(self._config))
        return Plot(f"model-{slug(name)}", f"{name}: a line for each robot that corrected it", svg)

    def _kind(self, name: str) -> type:
        values = [self._nominal[name], *(own[0].value for own in self._histories[name].values())]
        return next((type(each) for each in values if each is not None), float)

    def _level(self, name: str, value: Any) -> Any:
        """A number to plot, for a place or a word too."""
        nominal, kind = self._nominal[name], self._kind(name)
        if kind is list and isinstance(value, list) and len(value) == len(nominal or ()):
            return math.dist(value[:2], nominal[:2])
        return int(value != nominal) if kind in _LEVELS else value

    def _truth(self, name: str) -> list[tuple[int, Any]]:
        config, failed = self._config, set[str]()
        world = config.task.model_dump() | config.reality
        values = [(0, config.task.model_validate(world).value_at(name))]
        for event in config.swarm.events:
            failed.update(event.fail)
            value = config.task.model_validate(world := world | event.reality).value_at(name)
            values.append((event.tick, value + len(failed) if name == "failed" else value))
        return values


def unexplained_plots(config: Config, episodes: Sequence[EpisodeSummary]) -> list[Plot]:
    """One, if the robots ever warned of a live score that their model could not explain."""
    gaps = {
        n: it.score - it.predicted for n, it in enumerate(episodes, 1) if it.predicted is not None
    }
    if not (warned := [number for number in gaps if episodes[number - 1].warning]):
        return []
    lines = [
        Line.through("Live less predicted", list(gaps.items()), 0, "-"),
        Line.through("A warning", [(number, gaps[number]) for number in warned], _UNDONE_HUE, "x"),
    ]
    svg = line_plot(lines, "Episode", "Score", marks=episode_marks(config))
    caption = f"Warning, first in episode {warned[0]}: {episodes[warned[0] - 1].warning}"
    return [Plot("unexplained", caption, svg)]


def _steps(values: Sequence[tuple[int, Any]], end: int) -> Points:
    """The corners of a line on which each value holds from its tick until the next one's."""
    values = [(tick, value) for tick, value in values if tick <= end]
    ends = [*(tick for tick, _ in values[1:]), end]
    spans = zip(values, ends, strict=True)
    return [(x, value) for (tick, value), to in spans if value is not None for x in (tick, to)]


def _ticks(corrections: Sequence[Correction], change: str) -> str:
    ticks = [str(each.tick) for each in corrections if each.change == change]
    return ", ".join(ticks[:_MAX_TICKS_LISTED] + ["…"] * (len(ticks) > _MAX_TICKS_LISTED))
