"""Gathers the commands, and turns errors into messages and exit codes."""

import pkgutil
import re
import sys
from importlib import import_module
from itertools import takewhile

import typer

from geese_swarm.cli import commands
from geese_swarm.core.errors import exits_cleanly, not_installed
from geese_swarm.core.files import user_path
from geese_swarm.ros.bringup.runner import end_with_parent


def build_app(asked: str = "") -> typer.Typer:
    """With only the command that was asked for, if there is one: the rest are slow to import."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help="Evolve the behaviour of a robot swarm, with or without ROS 2.")(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [asked] if asked in names else names:
        try:
            app.command(name)(import_module(f"{commands.__name__}.{name}").command)
        except ModuleNotFoundError as error:
            if name == asked:
                raise
            app.command(name, help=f"Not here: {not_installed(error)}.")(lambda: None)
    return app


def _expanded(argument: str) -> str:
    """A shell leaves the `~` in `--out=~/runs`, and in quotes."""
    match = re.fullmatch(r"(--[\w-]+=|)(~.*)", argument)
    return f"{match[1]}{user_path(match[2])}" if match else argument


def main() -> None:
    words = sys.argv[1:]
    if "--ros-args" in takewhile("--".__ne__, words):  # from `ros2 launch`, for the nodes
        words = words[: words.index("--ros-args")]
        end_with_parent()  # launch leaves its processes running when it gets SIGTERM
    with exits_cleanly():
        build_app(*words[:1])(list(map(_expanded, words)), prog_name="geese")
