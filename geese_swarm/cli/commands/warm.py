from typing import Annotated

import typer

from geese_swarm.config import load_config
from geese_swarm.experiments.warming import warm_everything


def command(
    names: Annotated[list[str], typer.Argument(metavar="CONFIG...", help="Presets or YAML files.")],
) -> None:
    """Compile the kernels now, so that the first run starts at once."""
    for config in list(map(load_config, names)):
        print(f"Compiling the kernels of {config.task.name}")
        warm_everything(config.make_task(), config)
