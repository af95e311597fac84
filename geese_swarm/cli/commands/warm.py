from typing import Annotated

import typer

from geese_swarm.cli.progress import COMPILING, waiting
from geese_swarm.experiments.warming import warm_everything
from geese_swarm.fleet.simulated import load_config_or_fleet


def command(
    names: Annotated[
        list[str], typer.Argument(metavar="CONFIG...", help="Presets, configs or fleets.")
    ],
) -> None:
    """Compile the kernels now, so that the first run starts at once."""
    for config in list(map(load_config_or_fleet, names)):
        print(f"Compiling the kernels of {config.task.name}")
        with waiting(COMPILING):
            warm_everything(config.make_task(), config)
