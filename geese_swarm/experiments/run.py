"""One run of any search, from its first generation to its champion."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from geese_swarm.config import Config
from geese_swarm.core.errors import RunError
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.evolution.search import Search, Spread
from geese_swarm.experiments.crowning import crown, episodes_for
from geese_swarm.experiments.playing import play
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.checkpoint import load_state, save_state
from geese_swarm.storage.folder import CurvePoint, RunSummary

CURVE_POINTS = 50
CURVE_EPISODES = 24


class Progress(NamedTuple):
    """Where one run stands, after a generation."""

    seed: int
    share: float  # from 0 to 1
    simulations: int
    train: float | None  # the best, at the latest point of the curve


def run_once(
    config: Config,
    task: Task,
    seed: int,
    checkpoint: Path | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    spread: Spread = map,
) -> tuple[RunSummary, Champion]:
    """Goes on from `checkpoint` if that exists, and writes no other file."""
    search = make_search(config.algorithm, task, config, seed)
    search.spread = spread
    clock = time.thread_time if spread is map else time.process_time
    started, saved, curve = clock(), time.monotonic(), Curve(task, seed)
    if checkpoint and checkpoint.exists():
        state = load_state(checkpoint)
        search.restore(state["search"])
        curve.points, curve.due = list(map(CurvePoint.model_validate, state["curve"])), state["due"]
        started -= state["cpu_seconds"]

    while search.progress < 1:
        search.step()
        curve.follow(search)
        if checkpoint and time.monotonic() - saved >= config.checkpoint_seconds:
            points = [point.model_dump() for point in curve.points]
            state = {"search": search.state(), "curve": points, "due": curve.due}
            save_state(checkpoint, state | {"cpu_seconds": clock() - started})
            saved = time.monotonic()
        if on_progress:
            train = curve.points[-1].train if curve.points else None
            on_progress(Progress(seed, min(search.progress, 1), search.simulations, train))

    if not (finalists := search.finalists()):
        raise RunError(
            f"seed {seed}: no valid program was scored in {search.generation:,} generations; "
            "allow longer or deeper genomes (genome.length, genome.wraps, genome.max_depth), "
            "and see that agents have neighbours and the budget is enough"
        )
    champion = crown(task, finalists, seed, config.held_out, config.prune, spread)
    summary = RunSummary(
        **champion.model_dump(
            include={"seed", "train", "held_out", "programs", "rules", "details"}
        ),
        simulations=search.simulations,
        cpu_seconds=clock() - started,
        generations=search.generation,
        curve=curve.points,
    )
    return summary, champion


class Curve:
    """The best program at even steps of a search's progress. Its scores choose nothing."""

    def __init__(self, task: Task, seed: int) -> None:
        self._task = task
        self._episodes = episodes_for(task, Use.HELD_OUT, seed, CURVE_EPISODES)
        self._scored: tuple[list[str], float] = ([], 0.0)
        self.points: list[CurvePoint] = []
        self.due = 0

    def follow(self, search: Search) -> None:
        reached = int(search.progress * CURVE_POINTS + 1e-9)
        if reached < self.due or not (finalists := search.finalists()):
            return
        self.due = reached + 1
        team = [member.program for member in finalists[0].members]
        if team != self._scored[0]:
            scores = play(self._task, team, self._episodes, search.spread).score
            self._scored = team, float(scores.mean())
        point = CurvePoint(
            generation=search.generation,
            simulations=search.simulations,
            train=finalists[0].train,
            held_out=self._scored[1],
            diversity=search.diversity(),
        )
        self.points.append(point)
