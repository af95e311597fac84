"""Scores and diversity through a run, with their spread over the runs or the robots."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError
from geese_swarm.experiments.champions import episodes_for, play
from geese_swarm.experiments.reality import Reality
from geese_swarm.experiments.run import CURVE_EPISODES
from geese_swarm.reporting.events import episode_marks, tick_marks
from geese_swarm.reporting.export import episode_records
from geese_swarm.reporting.figures import Line, line_plot
from geese_swarm.reporting.pages import Plot, Records
from geese_swarm.reporting.report.recording import History, Statuses
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.folder import RunSummary, SwarmSummary

_STEPS, _GREY = 120, 7
_MAX_ROBOTS_SCORED = 12
_MAX_AGENT_TICKS = 30_000_000  # simulated for a swarm's held-out curve: a few seconds
_DIVERSITY = "Distinct programs, as a share"


class Curves(NamedTuple):
    plots: list[Plot]
    data: dict[str, Records]  # by the name of its CSV file


def score_axis(minimised: bool) -> str:
    return f"Score ({'lower' if minimised else 'higher'} is better)"


def spread_line(label: str, samples: Mapping[int, Sequence[float]], hue: int) -> Line:
    """The median at each x, in a band between the quartiles."""
    samples = {x: values for x, values in samples.items() if len(values)}
    quartiles = [np.percentile(values, [25, 50, 75]) for values in samples.values()]
    low, middle, high = np.reshape(quartiles, (-1, 3)).T
    return Line(label, list(samples), middle, (low, high), hue)


def over_runs(label: str, runs: Sequence[RunSummary], measure: str, hue: int) -> Line:
    """Against simulations, so that budgets compare. A run that has ended keeps its last value."""
    curves = [
        [(p.simulations, getattr(p, measure)) for p in run.curve] for run in runs if run.curve
    ]
    first, last = (max(curve[end][0] for curve in curves) for end in (0, -1))
    steps = np.unique(np.linspace(first, last, _STEPS).round().astype(int))
    rows = []
    for curve in curves:
        x, y = np.transpose(curve)
        rows.append(y[np.searchsorted(x, steps, side="right") - 1])
    return spread_line(label, dict(zip(steps.tolist(), np.transpose(rows), strict=True)), hue)


def evolve_curves(task: Task, runs: Sequence[RunSummary]) -> Curves:
    points = [{"seed": run.seed} | point.model_dump() for run in runs for point in run.curve]
    if not points:
        return Curves([], {})
    spread = f": median and quartiles of {len(runs)} runs" if len(runs) > 1 else ""
    lines = [over_runs("Training", runs, "train", 0)]
    if task.episodes_differ:
        lines.append(over_runs(f"Held out ({CURVE_EPISODES} episodes)", runs, "held_out", 1))
    scores = line_plot(lines, "Simulations", score_axis(task.minimised))
    diversity = line_plot([over_runs("", runs, "diversity", 2)], "Simulations", _DIVERSITY, (0, 1))
    plots = [
        Plot("scores", f"The best program so far{spread}", scores),
        Plot("diversity", f"Genetic diversity{spread}", diversity),
    ]
    return Curves(plots, {"curves": points})


def live_line(label: str, swarms: Sequence[SwarmSummary], hue: int) -> Line:
    scores: dict[int, list[float]] = {}
    for swarm in swarms:
        for number, episode in enumerate(swarm.episodes, 1):
            if episode.counts:
                scores.setdefault(number, []).append(episode.score)
    return spread_line(label, scores, hue)


def episode_curves(task: Task, summary: SwarmSummary, config: Config) -> Curves:
    if not summary.episodes:
        return Curves([], {})
    numbered = [(n, each) for n, each in enumerate(summary.episodes, 1) if each.counts]
    live: dict[str, list[tuple[int, float]]] = {}
    for number, episode in numbered:
        live.setdefault(episode.program or "Live", []).append((number, episode.score))
    style = "o-" if len(numbered) <= 50 else "-"
    lines = [
        Line.through(label, points, hue, style) for hue, (label, points) in enumerate(live.items())
    ]
    if known := [(n, each.predicted) for n, each in numbered if each.predicted is not None]:
        style = "--" if len(live) == 1 else "x"
        lines.append(Line.through("Predicted", known, _GREY, style))
    if others := [(n, each.score) for n, each in enumerate(summary.episodes, 1) if not each.counts]:
        lines.append(Line.through("Left out", others, _GREY, "+"))
    svg = line_plot(lines, "Episode", score_axis(task.minimised), marks=episode_marks(config))
    caption = "What the swarm itself scored" + ", and what its robots predicted" * bool(known)
    return Curves([Plot("episodes", caption, svg)], {"episodes": episode_records(summary)})


def swarm_curves(
    task: SwarmTask, history: History, config: Config, team: Sequence[str] | None
) -> Curves:
    """Robots are scored one by one, unless they are named as one `team`, as a learner's are."""
    moments = dict(history)
    trains = {
        tick: [status.train for status in statuses.values() if status.train is not None]
        for tick, statuses in moments.items()
    }
    if not any(trains.values()):
        return Curves([], {})
    teams = {tick: _teams(task, statuses, team) for tick, statuses in moments.items()}
    different = {programs for found in teams.values() for programs in found}
    affordable = _MAX_AGENT_TICKS // (max(len(different), 1) * task.agents * task.settings.ticks)
    count = min(max(affordable, 1), CURVE_EPISODES)
    unseen = episodes_for(task, Use.HELD_OUT, config.seed, count)
    reality, held_out = Reality(config, task), {}
    score = cache(lambda world, programs: float(play(world, programs, unseen).score.mean()))
    for tick, found in teams.items():  # each in the world as it then was
        reality.reach(tick)
        held_out[tick] = [score(reality.task_with_failures, programs) for programs in found]
    diversity = {
        tick: [len({status.program for status in statuses.values()}) / len(statuses)]
        for tick, statuses in moments.items()
    }

    lines = [
        spread_line("Training", trains, 0),
        spread_line(f"Held out ({count} episodes)", held_out, 1),
    ]
    caption = "The team that the robots ran"
    if not team:
        caption = "Each robot's program, run by a whole swarm: median and quartiles of the robots"
        if task.agents > _MAX_ROBOTS_SCORED:
            caption += f" (held out: of {_MAX_ROBOTS_SCORED})"
    scores = line_plot(lines, "Tick", score_axis(task.minimised), marks=tick_marks(config))
    variety = line_plot([spread_line("", diversity, 2)], "Tick", _DIVERSITY, (0, 1))
    records = [
        {"tick": tick, "diversity": diversity[tick][0]}
        | _quartiles("train", trains[tick])
        | _quartiles("held_out", held_out[tick])
        for tick in moments
    ]
    plots = [Plot("scores", caption, scores), Plot("diversity", "Genetic diversity", variety)]
    return Curves(plots, {"curves": records})


def _teams(task: Task, statuses: Statuses, team: Sequence[str] | None) -> list[tuple[str, ...]]:
    texts = [statuses[name].program for name in team or sorted(statuses) if name in statuses]
    programs = [text for text in texts if text and _runs(task, text)]
    if team:
        return [tuple(programs)] if len(programs) == len(team) else []
    return [(text,) for text in programs[:_MAX_ROBOTS_SCORED]]


def _runs(task: Task, text: str) -> bool:
    try:
        task.compile(text)
    except ProgramError:
        return False
    return True


def _quartiles(name: str, values: Sequence[float]) -> dict[str, float]:
    names = f"{name}_lower_quartile", f"{name}_median", f"{name}_upper_quartile"
    if not values:
        return {}
    return dict(zip(names, np.percentile(values, [25, 50, 75]).tolist(), strict=True))
