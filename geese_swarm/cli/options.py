"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from geese_swarm.config import Config, parse_changes
from geese_swarm.config.idle import refuse_idle
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import Fleet, load_fleet
from geese_swarm.fleet.simulated import load_config_or_fleet
from geese_swarm.ros.bringup.plan import find_executable

ConfigName = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A preset, config or fleet file.")
]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY.PATH=VALUE", help="Change a setting. Repeatable."),
]
# These stay text, for the settings to parse: they take 1e6 for a whole number.
Seed = Annotated[str | None, typer.Option(metavar="N", help="The seed of every random choice.")]
Ticks = Annotated[str | None, typer.Option(metavar="N", help="How many ticks the run lasts.")]
Record = Annotated[bool | None, typer.Option(help="Whether to record a bag.")]
Rviz = Annotated[bool, typer.Option(help="Whether to open RViz.")]
Resume = Annotated[bool, typer.Option(help="Go on with the run in --out.")]
Program = Annotated[Path | None, typer.Option(help="A program or champion.json for robots to run.")]
Evolve = Annotated[bool, typer.Option(help="Go on evolving from that champion.")]
Episodes = Annotated[int | None, typer.Option(min=1, help="How many episodes of each program.")]
AlgorithmName = Annotated[str | None, typer.Option(help="The algorithm, if not the config's.")]
Out = Annotated[Path | None, typer.Option(help="An empty or new folder. Default: under runs/.")]
FleetName = Annotated[str, typer.Argument(metavar="FLEET", help="A fleet file.")]
RobotNames = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: every robot.")
]
Patience = Annotated[float, typer.Option(min=1, max=600, help="How long to wait for answers.")]


def configure(name: str, changes: list[str] | None, options: dict[str, Any]) -> Config:
    """The config, with `--set` and then the options that were given (dotted path -> value)."""
    return load_config_or_fleet(name, _gathered(changes, options))


def fleet_with(
    name: str, changes: list[str] | None, options: dict[str, Any], fixed: bool = False
) -> Fleet:
    """Likewise for a fleet's config. `fixed` says that its robots will be given a program."""
    fleet = load_fleet(name, _gathered(changes, options))
    refuse_idle(fleet.config, "fleet", parse_changes(changes or []), fixed)
    return fleet


def find_rviz(wanted: bool) -> str | None:
    return find_executable("rviz2", "rviz2") if wanted else None


def _gathered(changes: list[str] | None, options: dict[str, Any]) -> dict[str, Any]:
    given = {path: value for path, value in options.items() if value is not None}
    changed = parse_changes(changes or [])
    if twice := given.keys() & changed.keys():
        raise UserError(f"{min(twice)} is given twice: by --set, and by an option of its own")
    return changed | given
