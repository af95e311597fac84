"""What the robots believed of their world through a run, beside the truth that they never saw."""

from typing import Any

from geese_swarm.config import Config
from geese_swarm.reporting.events import tick_marks
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import Plot, slug
from geese_swarm.reporting.report.curves import Curves, spread_line
from geese_swarm.reporting.report.recording import History

_TRUTH_HUE = 10


def model_curves(config: Config, history: History, simulated: bool) -> Curves:
    """A plot for each setting that any robot corrected. A failed robot's view ends with it."""
    fails = {name: event.tick for event in config.swarm.events[::-1] for name in event.fail}
    models = {
        tick: {name: now.model for name, now in statuses.items() if tick <= fails.get(name, tick)}
        for tick, statuses in history
    }
    records = [
        {"tick": tick, "robot": robot, "setting": name, "value": value}
        for tick, robots in models.items()
        for robot, model in robots.items()
        for name, value in model.items()
    ]
    told, plots = config.task.model_dump(), []
    for name in sorted({str(record["setting"]) for record in records} & told.keys()):
        beliefs = {
            tick: [x for model in robots.values() if (x := model.get(name, told[name])) is not None]
            for tick, robots in models.items()
        }
        lines = [spread_line("The robots' models", beliefs, 0)]
        if simulated and (truth := _truth(config, name, told[name], max(models))):
            lines.append(Line.through("The simulation", truth, _TRUTH_HUE, "--"))
        svg = line_plot(lines, "Tick", name, marks=tick_marks(config))
        caption = f"{name}, as the robots corrected it: median and quartiles"
        plots.append(Plot(f"model-{slug(name)}", caption, svg))
    return Curves(plots, {"models": records} if records else {})


def _truth(config: Config, name: str, told: Any, end: int) -> list[tuple[int, float]]:
    """The corners of a line of steps."""
    value, failed, corners = config.reality.get(name, told), set(), []
    start = 0
    for event in (event for event in config.swarm.events if event.tick < end):
        corners += [(start, value), (event.tick, value)]
        failed.update(event.fail)
        start, value = (
            event.tick,
            len(failed) if name == "failed" else event.reality.get(name, value),
        )
    return [corner for corner in [*corners, (start, value), (end, value)] if corner[1] is not None]
