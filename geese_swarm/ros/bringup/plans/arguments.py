"""The arguments of the launch files, each parsed by its own type."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from geese_swarm.config import parse_changes
from geese_swarm.config.reads import refuse_idle
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import user_path
from geese_swarm.core.settings import Settings, validate
from geese_swarm.fleet.file import Fleet, load_fleet

_File = Annotated[Path, AfterValidator(lambda name: user_path(name))]


def filled_in(arguments: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in arguments.items() if value.strip()}


def changes_in(text: str) -> dict[str, Any]:
    """The changes in a `set` argument."""
    try:
        return parse_changes(shlex.split(text))
    except ValueError as error:
        raise UserError(f"set: {error}") from None


class FleetArguments(Settings):
    fleet: str
    name: str = ""
    program: _File | None = None
    programs: Annotated[list[_File], BeforeValidator(shlex.split)] = []
    episodes: int | None = Field(None, ge=1)
    evolve: bool = False
    out: _File | None = None
    seed: int | None = None
    ticks: int | None = None
    record: bool | None = None
    set: str = ""
    rviz: bool = False
    gui: bool = True
    lidar: bool = False

    @classmethod
    def of(cls, arguments: Mapping[str, str]) -> "FleetArguments":
        return validate(cls, filled_in(arguments), "arguments")

    def load_fleet(self) -> Fleet:
        options = {"seed": self.seed, "swarm.ticks": self.ticks, "swarm.record": self.record}
        given = {path: value for path, value in options.items() if value is not None}
        changes = changes_in(self.set)
        if twice := given.keys() & changes.keys():
            raise UserError(f"{min(twice)} is given twice: by set, and by an argument of its own")
        fleet = load_fleet(self.fleet, changes | given)
        refuse_idle(fleet.config, "fleet", changes, fixed=bool(self.program and not self.evolve))
        return fleet
