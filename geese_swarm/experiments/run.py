"""One run of any search, from its first generation to its champion."""

import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from geese_swarm.config import Config
from geese_swarm.core.errors import RunError
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.search import Candidate, Search
from geese_swarm.experiments.champions import episodes_for, play, select_champion
from geese_swarm.experiments.driver import Driver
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
    workers: Workers = ONE_THREAD,
) -> tuple[RunSummary, Champion]:
    """Goes on from `checkpoint` if that exists, and writes no other file."""
    driver = Driver(task, config, seed, checkpoint, workers)
    search, notes = driver.search, driver.notes
    report = on_progress or (lambda _: None)
    if "champion" in notes:
        summary = RunSummary.model_validate(notes["summary"])
        report(Progress(seed, 1.0, summary.simulations, summary.train))
        return summary, Champion.model_validate(notes["champion"])

    clock = time.thread_time if workers.threads == 1 else time.process_time
    started, curve = clock() - notes.get("cpu_seconds", 0), notes.setdefault("curve", [])
    real = config.real_task(task)
    unseen = episodes_for(real, Use.HELD_OUT, seed, CURVE_EPISODES)
    held_out = lru_cache(1)(lambda team: float(play(real, team, unseen, workers).score.mean()))
    for _ in driver.generations():
        reached = int(search.progress * CURVE_POINTS + 1e-9)
        if reached >= notes.get("due", 0) and (finalists := search.finalists()):
            notes["due"] = reached + 1
            curve.append(_point(search, finalists[0], held_out).model_dump())
        notes["cpu_seconds"] = clock() - started
        train = curve[-1]["train"] if curve else None
        report(Progress(seed, min(search.progress, 1), search.simulations, train))

    if not (finalists := search.finalists()):
        raise RunError(
            f"seed {seed}: no valid program was scored in {search.generation:,} generations; "
            "allow longer or deeper genomes (genome.length, genome.wraps, genome.max_depth), "
            "and see that agents have neighbours and the budget is enough"
        )
    champion = select_champion(task, finalists, seed, config.held_out, config.prune, workers, real)
    summary = RunSummary(
        **champion.model_dump(
            include={"seed", "train", "held_out", "programs", "rules", "details"}
        ),
        simulations=search.simulations,
        cpu_seconds=clock() - started,
        generations=search.generation,
        curve=curve,
    )
    notes |= {"summary": summary.model_dump(), "champion": champion.model_dump()}
    driver.save()
    return summary, champion


def reopen(checkpoint: Path) -> None:
    """Let a run go on to a larger budget, even if it was over."""
    state = load_state(checkpoint)
    state["due"] = 0
    state.pop("champion", None)
    state.get("search", {}).get("evaluator", {})["cut_short"] = False
    save_state(checkpoint, state)


def _point(search: Search, best: Candidate, held_out: Callable[[Any], float]) -> CurvePoint:
    return CurvePoint(
        generation=search.generation,
        simulations=search.simulations,
        train=best.train,
        held_out=held_out(tuple(member.program for member in best.members)),
        diversity=search.diversity(),
    )
