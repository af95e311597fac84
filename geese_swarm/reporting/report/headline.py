"""The top of a report: whether the run learned, against what, and its main figures."""

from typing import NamedTuple

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.experiments.champions import episodes_for
from geese_swarm.grammar import Genomes
from geese_swarm.reporting.comparison import LAST_EPISODES, Figures, heading
from geese_swarm.reporting.report.folders import Folder
from geese_swarm.reporting.tables import number
from geese_swarm.storage.episodes import EpisodeSummary
from geese_swarm.storage.folder import SwarmSummary

_RANDOM_PROGRAMS, _MOST_EPISODES = 30, 24
_MOST_AGENT_TICKS = 10_000_000  # a second or so


class Tile(NamedTuple):
    value: str
    name: str


class Headline(NamedTuple):
    verdict: str
    tiles: list[Tile]


def headline(folder: Folder, figures: Figures) -> Headline:
    """`figures` are those of the champion's run."""
    task, champion = folder.real_task, folder.champion
    unit = f" {task.unit}".rstrip()
    direction = f"{'Lower' if task.minimised else 'Higher'} is better."
    tiles, verdict = [], ["The run ended before it had a champion."]
    if champion:
        score, count = champion.held_out, champion.held_out_episodes
        spread = f" ± {number(champion.held_out_sd)}" * (count > 1)
        name = f"Champion, on {count:,} held-out episodes" if count > 1 else "Champion"
        tiles.append(Tile(number(score) + spread, name))
        verdict = [f"The champion scores {number(score)}{unit}."]
        if len(chance := random_scores(task, champion.seed)):
            tiles.append(Tile(number(chance.mean()), f"{len(chance)} random programs"))
            error = champion.held_out_sd / count**0.5
            verdict = [_against_chance(folder, score, error, chance, unit)]
    episodes = folder.summary.episodes if isinstance(folder.summary, SwarmSummary) else []
    if len(on_trial := {episode.program for episode in episodes} - {None}) > 1:
        return Headline(f"{len(on_trial)} programs took turns. {direction}", [])
    if counted := [episode for episode in episodes if episode.counts]:
        verdict.append(_live(counted, figures))
        tiles[:0] = [
            Tile(number(figures[name]), heading(name))
            for name in ("live", "predicted")
            if name in figures
        ]
    verdict.append(direction)
    if champion:
        others = ["train"] * task.episodes_differ + [*champion.details, "rules", "simulations"]
        tiles += [Tile(number(figures[name]), heading(name)) for name in others if name in figures]
    return Headline(" ".join(verdict), tiles)


def random_scores(task: Task, seed: int) -> Floats:
    """What programs from random genomes score, on the champion's first held-out episodes."""
    codons = np.random.default_rng(seed).integers(0, 1 << 30, (20 * _RANDOM_PROGRAMS, 100))
    used = task.grammar.map(Genomes.of(codons.tolist()), wraps=10).used
    valid = codons[np.flatnonzero(used)[:_RANDOM_PROGRAMS]]
    if not len(valid):
        return np.zeros(0)
    cost = len(valid) * task.agents * getattr(task.settings, "ticks", 1)
    count = min(max(_MOST_AGENT_TICKS // cost, 1), _MOST_EPISODES)
    programs = task.grammar.map(Genomes.of(valid.tolist()), wraps=10)
    scores, fitnesses = task.evaluate(programs, episodes_for(task, Use.HELD_OUT, seed, count))
    means: Floats = scores[np.isfinite(fitnesses).all(axis=1)].mean(axis=1)
    return means


def _against_chance(folder: Folder, score: float, error: float, chance: Floats, unit: str) -> str:
    sign = -1 if folder.task.minimised else 1
    best = sign * (sign * chance).max()
    surely = sign * score - 2 * error
    if folder.fixed:
        opening = "Nothing evolved: the robots' fixed program"
    elif surely > sign * best:
        opening = "It learned: the champion"
    elif surely > sign * chance.mean():
        opening = "It learned no more than a lucky guess: the champion"
    else:
        opening = "It did not learn: the champion"
    unit += " in the world before the events" * bool(folder.config.swarm.events and folder.is_swarm)
    return (
        f"{opening} scores {number(score)}{unit}, where {len(chance)} random programs average "
        f"{number(chance.mean())} and the best of them scores {number(best)}."
    )


def _live(episodes: list[EpisodeSummary], figures: Figures) -> str:
    last = min(len(episodes), LAST_EPISODES)
    when = f"its last {last} episodes" if last > 1 else "its one episode"
    sentence = f"Live, the swarm scored {number(figures['live'])} in {when}"
    if "predicted" in figures:
        sentence += f" ({number(figures['predicted'])} predicted)"
    then, since = episodes[0], "its first"
    if changed := [episode for episode in episodes if episode.events]:
        then, since = changed[-1], f"that of the last event ({'; '.join(changed[-1].events)})"
    return sentence + f", and {number(then.score)} in {since}" * (last > 1) + "."
