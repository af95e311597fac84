"""The fleet's key: one secret that the user copies to each of its computers."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text
from geese_swarm.safety.orders import state_folder

#: A simulated fleet gives its processes a key of their own in this variable.
SIMULATION_KEY = "GEESE_SIMULATION_KEY"
DIFFERS = "its key differs: copy geese_swarm/fleet.key from the laptop's ROS home to the robot's"


def new_key() -> str:
    return secrets.token_hex(32)


def fleet_key() -> bytes:
    """Made on first use, and readable by its owner alone."""
    if simulated := os.environ.get(SIMULATION_KEY):
        return simulated.encode()
    path = state_folder() / "fleet.key"
    try:
        if not path.exists():
            _create(path)
        if path.stat().st_mode & 0o077:  # as a copy by way of a USB stick is
            path.chmod(0o600)
    except OSError as error:
        advice = "it must be this user's own, in a ROS home ($ROS_HOME) that can hold it"
        raise UserError(f"{path}: {error.strerror}; {advice}") from None
    text = "".join(read_text(path).split()).lower()
    if not re.fullmatch("[0-9a-f]{64}", text):
        raise UserError(f"{path} is not a fleet's key; copy the laptop's again, or delete it")
    return text.encode()


def _create(path: Path) -> None:
    """Of several processes that start at once, one wins, and none reads half a key."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        print(new_key(), file=file, flush=True)
        os.fsync(file.fileno())
        os.link(file.name, path)
