"""The top of a report: whether the run learned, against what, and its main figures."""

import math
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from geese_swarm.reporting.comparison import LAST_EPISODES, Figures, heading
from geese_swarm.reporting.events import tick_marks
from geese_swarm.reporting.report.baseline import Baseline
from geese_swarm.reporting.report.folders import Folder
from geese_swarm.reporting.tables import number
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.folder import EvolveSummary, SwarmSummary

_MAX_EVENTS = 3

FindBaseline = Callable[[], Baseline | None]


class Tile(NamedTuple):
    value: str
    name: str


class Headline(NamedTuple):
    verdict: str
    tiles: list[Tile]


def headline(folder: Folder, figures: Figures, spent: int, find_baseline: FindBaseline) -> Headline:
    """`figures` are those of the champion's run, and `spent` the simulations of all the runs."""
    task, champion, summary = folder.task, folder.champion, folder.summary
    direction = f"{'Lower' if task.minimised else 'Higher'} is better."
    episodes = summary.episodes if isinstance(summary, SwarmSummary) else []
    if len(on_trial := {episode.program for episode in episodes} - {None}) > 1:
        return Headline(f"{len(on_trial)} programs took turns. {direction}", [])
    own = Headline("The run ended before it had a champion.", [])
    if champion:
        own = _champion(folder, champion, spent, find_baseline)
        others = ["train"] * task.episodes_differ + [*champion.details, "rules", "simulations"]
        own.tiles.extend(_tiles(figures, *others))
    scores = {place: episode.score for place, episode in enumerate(episodes) if episode.counts}
    live = _recovery(folder, scores) or _live(scores, figures)
    verdict = " ".join(filter(None, [own.verdict, live.verdict, direction]))
    return Headline(verdict, live.tiles + own.tiles)


def _tiles(figures: Figures, *names: str) -> list[Tile]:
    return [Tile(number(figures[name]), heading(name)) for name in names if name in figures]


def _champion(
    folder: Folder, champion: Champion, spent: int, find_baseline: FindBaseline
) -> Headline:
    count, config, summary = champion.held_out_episodes, folder.config, folder.summary
    spread = f" ± {number(champion.held_out_sd)}" * (count > 1)
    name = f"Champion, on {count:,} held-out episodes" if count > 1 else "Champion"
    tiles = [Tile(number(champion.held_out) + spread, name)]
    scores = f"scores {number(champion.held_out)} {folder.task.unit}".rstrip()
    if isinstance(summary, SwarmSummary) and any(
        e.tick < summary.ticks for e in config.swarm.events
    ):
        scores += f" in the world {'as it ended' if champion.world_tick else 'before the events'}"

    if folder.fixed:
        return Headline(f"Nothing evolved: the robots' fixed program {scores}.", tiles)
    if config.algorithm == "random":
        return Headline(f"Nothing evolved: the best program of random search {scores}.", tiles)
    if isinstance(summary, EvolveSummary) and all(run.generations < 2 for run in summary.runs):
        return Headline(f"The run ended with its first generation, whose best {scores}.", tiles)
    if not (baseline := find_baseline()):
        return Headline(f"The champion {scores}.", tiles)

    rival, alike = baseline.champion, baseline.simulations == spent
    lead = (champion.held_out - rival.held_out) * (-1 if folder.task.minimised else 1)
    if lead <= 2 * math.hypot(champion.held_out_sd, rival.held_out_sd) / math.sqrt(count):
        opening = "It did not clearly beat random search: the champion"
    else:
        opening = "It learned: the champion" if alike else "The champion"
    cost = f"only {baseline.simulations:,} of its {spent:,}" if not alike else "as many"
    who = f"random search with {cost} simulations"
    if baseline.searches > 1:
        who = f"the best of {baseline.searches} random searches, each with {cost} simulations,"
    tiles.append(Tile(found := number(rival.held_out), "Random search"))
    return Headline(f"{opening} {scores}, where {who} finds {found}.", tiles)


def _live(scores: dict[int, float], figures: Figures) -> Headline:
    if not scores:
        return Headline("", [])
    last = min(len(scores), LAST_EPISODES)
    when = f"its last {last} episodes" if last > 1 else "its one episode"
    sentence = f"Live, the swarm scored {number(figures['live'])} in {when}"
    if "predicted" in figures:
        sentence += f" ({number(figures['predicted'])} predicted)"
    sentence += f", and {number(scores[min(scores)])} in its first" * (last > 1)
    return Headline(f"{sentence}.", _tiles(figures, "live", "predicted"))


def _recovery(folder: Folder, scores: dict[int, float]) -> Headline | None:
    """The live score before the events, at its worst since the first, and at the end."""
    ticks, end = getattr(folder.task.settings, "ticks", 1), max(scores, default=-1)
    marks = [mark for mark in tick_marks(folder.config) if mark[0] // ticks <= end]
    if not marks:
        return None
    first, last = marks[0][0] // ticks, marks[-1][0] // ticks
    before = [place for place in scores if place < first][-LAST_EPISODES:]
    since = [place for place in scores if place >= first]
    minimised = folder.task.minimised
    worst = (max if minimised else min)(since, key=scores.__getitem__)
    ending = [place for place in since if place > worst and place >= last][-LAST_EPISODES:] or [end]
    stages = {
        "before": before,
        f"at its {'worst' if minimised else 'lowest'}": [worst],
        "at the end": ending,
    }
    tiles, clauses = [], []
    for name, places in stages.items():
        if places:
            mean = number(fmean(scores[place] for place in places))
            span = f"s {places[0] + 1} to {places[-1] + 1}" if places[1:] else f" {places[0] + 1}"
            tiles.append(Tile(mean, f"Live, {name}"))
            clauses.append(f"{mean} {name} (episode{span})")
    course = f"{', '.join(clauses[:-1])} and {clauses[-1]}"
    events = [f"At tick {tick:,}: {text}." for tick, text in marks]
    if len(events) > _MAX_EVENTS:
        events[1:-1] = [f"{len(events) - 2} more events followed."]
    return Headline(" ".join([*events, f"Live, the swarm scored {course}."]), tiles)
