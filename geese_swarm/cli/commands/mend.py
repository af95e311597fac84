from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.progress import waiting
from geese_swarm.core.errors import UserError
from geese_swarm.storage.bag import BagWriter, read_bag


def command(
    bag: Annotated[Path, typer.Argument(help="The bag of a recorder that was cut off.")],
    out: Annotated[Path, typer.Argument(help="A new folder for the whole bag.")],
) -> None:
    """Copy what an unfinished bag holds into one that any ROS tool opens."""
    if out.exists():
        raise UserError(f"{out} exists already; choose another folder")
    if next(read_bag(bag), None) is None:
        raise UserError(f"{bag}: holds no whole message")
    with waiting("copying"), closing(BagWriter(out)) as writer:
        for record in read_bag(bag):
            writer.write(*record)
    print(out)
