"""What the robots believed of their world through a run, beside the truth that they never saw."""

from collections.abc import Sequence
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.settings import flattened
from geese_swarm.reporting.events import setting_text, tick_marks
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import Plot, slug
from geese_swarm.reporting.report.recording import Correction
from geese_swarm.reporting.tables import TextTable, name_order

_UNDONE_HUE, _TRUTH_HUE = 1, 10
_MAX_TICKS_LISTED = 6

Points = list[tuple[float, float]]


class Models:
    """The robots' corrections up to tick `end`. A failed robot's model ends with it."""

    def __init__(self, config: Config, corrections: Sequence[Correction], end: int) -> None:
        self._config, self._end, self._nominal = config, end, flattened(config.task.model_dump())
        self._fails = {
            name: event.tick for event in config.swarm.events[::-1] for name in event.fail
        }
        self.corrections = [
            each._replace(value=self._nominal[each.setting]) if each.change == "undone" else each
            for each in corrections
            if each.setting in self._nominal and each.tick <= self._fails.get(each.robot, each.tick)
        ]
        self._histories: dict[str, dict[str, list[Correction]]] = {}  # by setting, then by robot
        for each in sorted(self.corrections, key=lambda it: (it.setting, name_order(it.robot))):
            self._histories.setdefault(each.setting, {}).setdefault(each.robot, []).append(each)

    def table(self) -> TextTable:
        """Who corrected what, and when."""
        rows = [
            [
                name,
                robot,
                *(_ticks(own, it) for it in ("corrected", "undone")),
                setting_text(own[-1].value),
            ]
            for name, robots in self._histories.items()
            for robot, own in robots.items()
        ]
        return TextTable(["Setting", "Robot", "Corrected at tick", "Undone at", "Last value"], rows)

    def plots(self, simulated: bool) -> list[Plot]:
        return [self._plot(name, simulated) for name in self._histories]

    def _plot(self, name: str, simulated: bool) -> Plot:
        robots, lines = self._histories[name], []
        for robot, own in robots.items():
            values = [(0, self._nominal[name]), *((each.tick, each.value) for each in own)]
            if steps := _steps(values, min(self._fails.get(robot, self._end), self._end)):
                lines.append(Line.through("", steps, 0, "-")._replace(width=0.7))
        for change, hue, style in ("corrected", 0, "o"), ("undone", _UNDONE_HUE, "x"):
            found = [each for own in robots.values() for each in own if each.change == change]
            if points := [(each.tick, each.value) for each in found if each.value is not None]:
                count = len({each.robot for each in found})
                label = f"{change.capitalize()} by {count} robot{'s' * (count > 1)}"
                lines.append(Line.through(label, points, hue, style))
        if simulated and (truth := _steps(self._truth(name), self._end)):
            lines.append(Line.through("The simulation", truth, _TRUTH_HUE, "--"))
        svg = line_plot(lines, "Tick", name, marks=tick_marks(self._config))
        return Plot(f"model-{slug(name)}", f"{name}: a line for each robot that corrected it", svg)

    def _truth(self, name: str) -> list[tuple[int, Any]]:
        values, failed = (
            [(0, flattened(self._config.reality).get(name, self._nominal[name]))],
            set(),
        )
        for event in self._config.swarm.events:
            failed.update(event.fail)
            if name == "failed":
                values.append((event.tick, values[0][1] + len(failed)))
            elif name in (changes := flattened(event.reality)):
                values.append((event.tick, changes[name]))
        return values


def _steps(values: Sequence[tuple[int, Any]], end: int) -> Points:
    """The corners of a line on which each value holds from its tick until the next one's."""
    values = [(tick, value) for tick, value in values if tick <= end]
    ends = [*(tick for tick, _ in values[1:]), end]
    spans = zip(values, ends, strict=True)
    return [(x, value) for (tick, value), to in spans if value is not None for x in (tick, to)]


def _ticks(corrections: Sequence[Correction], change: str) -> str:
    ticks = [str(each.tick) for each in corrections if each.change == change]
    return ", ".join(ticks[:_MAX_TICKS_LISTED] + ["…"] * (len(ticks) > _MAX_TICKS_LISTED))
