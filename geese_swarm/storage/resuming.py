"""What a swarm keeps so that it can go on.

A world is new at the start of each episode, so only the robots and the learner have any state
there. Each saves its own, and once all have, the simulation moves the checkpoint to that tick.
"""

import shutil
from pathlib import Path

from geese_swarm.core.files import write_atomically
from geese_swarm.storage.folder import BAG, ROBOTS

CHECKPOINT, LEARNER = "resume.json", "learner.npz"
#: The bag as it was, until the recorder has copied what comes before the checkpoint.
EARLIER_BAG = f"{BAG}.earlier"
_STATES = "states"


def state_file(robots: Path, tick: int, name: str) -> Path:
    return robots / _STATES / str(tick) / f"{name}.npz"


def _learner_file(folder: Path, tick: int) -> Path:
    return state_file(folder / ROBOTS, tick, ".learner")  # which no robot can be called


def keep_learner(folder: Path, tick: int) -> None:
    file = _learner_file(folder, tick)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, (folder / LEARNER).read_bytes())


def save_checkpoint(folder: Path, progress: str, tick: int) -> None:
    write_atomically(folder / CHECKPOINT, progress)
    for states in (folder / ROBOTS / _STATES).glob("*"):
        if states.name.isdecimal() and int(states.name) < tick:
            shutil.rmtree(states, ignore_errors=True)


def rewind(folder: Path, tick: int) -> None:
    """Undo what a lock-step run's robots and learner did after this tick."""
    if _learner_file(folder, tick).exists():
        write_atomically(folder / LEARNER, _learner_file(folder, tick).read_bytes())
    if not tick:
        (folder / LEARNER).unlink(missing_ok=True)
        for checkpoint in (folder / ROBOTS).glob("*.json"):
            checkpoint.unlink()


def set_bag_aside(folder: Path) -> None:
    bag, earlier = folder / BAG, folder / EARLIER_BAG
    if earlier.exists():  # its copy was cut short
        shutil.rmtree(bag, ignore_errors=True)
    elif bag.exists():
        bag.rename(earlier)


def drop_earlier_bag(folder: Path) -> None:
    if (earlier := folder / EARLIER_BAG).exists():
        shutil.rmtree(spent := earlier.with_suffix(".spent"), ignore_errors=True)
        shutil.rmtree(earlier.rename(spent))  # so that half of it is never taken for all
