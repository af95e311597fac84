"""A study's cells as folders of runs, for `geese report` and `geese eval`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from geese_swarm.config import load_config
from geese_swarm.core.settings import flattened
from geese_swarm.experiments.evolve import best_champion
from geese_swarm.experiments.studies import swarms
from geese_swarm.experiments.studies.jobs import JobResult, task_of
from geese_swarm.experiments.studies.plan import Cell
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.folder import (
    CHAMPION,
    CONFIG,
    SUMMARY,
    EvolveSummary,
    write_config,
    write_json,
)

Results = Mapping[int, JobResult]  # by seed


def write_cell(folder: Path, cell: Cell, records: Results) -> None:
    """As `geese evolve` would have left it; for swarms, as `geese swarm` would for each seed."""
    for seed, record in records.items():
        if record.swarm:
            (home := folder / f"seed-{seed}").mkdir(parents=True, exist_ok=True)
            team = cell.program and read_team(cell.program, task_of(cell.config))
            own = {"seed": seed, "runs": 1, "swarm.programs": team or cell.config.swarm.programs}
            write_config(home, cell.config.changed(swarms.FIXED | own))
            write_json(home / SUMMARY, record.swarm)
            if record.champion:
                write_json(home / CHAMPION, record.champion)
    if finished := [(r.run, r.champion) for r in records.values() if r.run and r.champion]:
        folder.mkdir(parents=True, exist_ok=True)
        seeds = [run.seed for run, _ in finished]
        config = cell.config.changed({"seed": seeds[0], "runs": len(seeds)})
        if list(config.run_seeds) != seeds:
            config = config.changed({"seeds": seeds})
        write_config(folder, config)
        write_json(folder / SUMMARY, EvolveSummary(runs=[run for run, _ in finished]))
        write_json(folder / CHAMPION, best_champion(task_of(config), config, finished))


def earlier_runs(
    folder: Path, cell: Cell, outdated: Sequence[JobResult]
) -> tuple[Cell, Results] | None:
    """The cell as another version of geese_swarm ran it. Its presets may have changed since."""
    if not outdated:
        return None
    homes = [file.parent for file in sorted(folder.rglob(SUMMARY))]
    summaries = [json.loads((home / SUMMARY).read_bytes()) for home in homes]
    # No two runs took the same time.
    times = {run.get("cpu_seconds") for summary in summaries for run in summary.get("runs", [])}
    times |= {summary.get("wall_seconds") for summary in summaries}
    task = task_of(cell.config)
    team = list(map(task.tidy, read_team(cell.program, task))) if cell.program else []
    world = flattened(cell.config.bundled()[0])
    found = {}
    for record in outdated:
        run, swarm, champion = record.run, record.swarm, record.champion
        if not champion:
            continue
        if run or swarm:
            ours = (run.cpu_seconds if run else swarm and swarm.wall_seconds) in times
        else:  # a fixed program has no folder
            then = flattened(record.settings).items()
            alike = all(
                world.get(at) == to for at, to in then if at.startswith(("task", "reality"))
            )
            ours = alike and list(map(task.tidy, champion.programs)) == team
        if ours:
            found[champion.seed] = record
    if not (records := {seed: found[seed] for seed in cell.seeds if seed in found}):
        return None
    return cell._replace(config=load_config(homes[0] / CONFIG)) if homes else cell, records
