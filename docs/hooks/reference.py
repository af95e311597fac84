"""An MkDocs hook that writes the reference from the code, where a page has `<!-- NAME -->`."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

import typer
from setting_tables import sections

from geese_swarm.cli.main import build_app
from geese_swarm.config.loading import load_config, presets
from geese_swarm.core.files import shipped
from geese_swarm.safety.profile import load_profile
from geese_swarm.tasks.missions.settings import PARTS


def on_page_markdown(markdown: str, **_: Any) -> str:
    writers = {
        "commands": _commands,
        "parts": _parts,
        "presets": _presets,
        "profiles": _profiles,
        "settings": _settings,
    }
    marker = re.compile(rf"^<!-- ({'|'.join(writers)}) -->$", re.MULTILINE)
    return marker.sub(lambda found: "\n\n".join(writers[found[1]]()), markdown)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, where there are no rows."""
    lines = [f"| {' | '.join(row)} |" for row in (heads, ["---"] * len(heads), *rows)]
    return "\n".join(lines) if len(lines) > 2 else ""


def _commands() -> Iterator[str]:
    app: Any = typer.main.get_command(build_app())
    for name, command in app.commands.items():
        shown = [each for each in command.params if not each.hidden]
        arguments = [_typed(each) for each in shown if each.param_type_name == "argument"]
        yield f"## geese {name}"
        yield f"```\n{' '.join(['geese', name, '[OPTIONS]', *arguments])}\n```"
        yield command.help
        rows = ((f"`{_typed(each)}`", _default(each), each.help or "") for each in shown)
        yield _table(("Argument", "Default", "Meaning"), rows)


def _typed(parameter: Any) -> str:
    """An argument or an option, as a user types it."""
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _default(parameter: Any) -> str:
    return "" if parameter.default is None else str(parameter.default).lower()


def _presets() -> Iterator[str]:
    rows = []
    for name, file in presets().items():
        lines = file.read_text().splitlines()
        comment = takewhile(lambda line: line.startswith("#"), lines)
        about = " ".join(line.lstrip("# ") for line in comment) or f"`{lines[0]}`"
        rows.append((f"`{name}`", f"`{load_config(name).task.name}`", about))
    yield _table(("Preset", "Task", "About"), rows)


def _profiles() -> Iterator[str]:
    columns = {
        "radius": "Radius, m",
        "max_speed": "m/s",
        "max_turn_rate": "rad/s",
        "delay": "Delay, s",
        "max_acceleration": "m/s²",
        "max_turn_acceleration": "rad/s²",
    }
    rows = []
    for file in sorted((shipped("config") / "robots").glob("*.yaml")):
        profile = load_profile(file.stem)
        values = (getattr(profile, name) for name in columns)
        figures = ("no limit" if value is None else f"{value:g}" for value in values)
        ranging = ", ".join(f"`{ranger.topic}`" for ranger in profile.ranging)
        rows.append((f"`{file.stem}`", *figures, ranging or "none"))
    yield _table(("Profile", *columns.values(), "Range sensors"), rows)


def _settings() -> Iterator[str]:
    for title, rows in sections():
        yield f"### {title}"
        yield _table(("Setting", "Default", "Takes", "Meaning"), rows)


def _parts() -> Iterator[str]:
    """A part makes some of its words only for a mission, so those come from the presets."""
    tasks = (config.task_type(config.task) for config in map(load_config, presets()))
    used = [part for task in tasks for part in getattr(task, "world_parts", ())]
    for kind in PARTS:
        words = {word: rest for word, *rest in _words(kind)}
        for part in (each for each in used if type(each) is kind):
            rows = (_in_general(row, part.settings) for row in _words(part) if row[0] not in words)
            words = {word: rest for word, *rest in rows} | words
        yield "## " + " ".join(re.findall("[A-Z][^A-Z]*", kind.__name__)).capitalize()
        yield inspect.getdoc(inspect.getmodule(kind)) or ""
        if names := ", ".join(f"`task.{name}`" for name in kind.Settings.model_fields):
            yield f"[Settings](settings.md#missions): {names}."
        rows = ((f"`{word}`", *rest) for word, rest in words.items())
        yield _table(("Word", "Kind", "Meaning"), sorted(rows, key=lambda row: (row[1], row[0])))


def _words(part: Any) -> Iterator[tuple[str, str, str]]:
    """A part's class has only the words that do not depend on a mission."""
    conditions, behaviours = (
        each if isinstance(each, Mapping) else {} for each in (part.conditions, part.behaviours)
    )
    for word, condition in conditions.items():
        yield word, "condition", f"Holds when {condition.holding}."
    for word, behaviour in behaviours.items():
        parameter = f"({behaviour.parameter[0]:g})" if behaviour.parameter else ""
        yield word + parameter, "behaviour", f"The robot is {behaviour.doing}."
    for word, term in part.terms.items():
        keys = ", ".join(f"`{key}`" for key in term.keys)
        yield word, "score term", f"Unit: {term.unit or 'none'}. Keys: {keys or 'none'}."


def _in_general(row: tuple[str, str, str], mission: Any) -> tuple[str, str, str]:
    """`on_nest` as `on_ZONE`, and `has_food` as `has_ITEM`."""
    word, kind, meaning = row
    verb, _, name = word.partition("_")
    for general, names in ("ZONE", mission.zone_names), ("ITEM", mission.item_names):
        if name in names:
            return f"{verb}_{general}", kind, re.sub(rf"\b{name}\b( zone)?", general, meaning)
    return row
