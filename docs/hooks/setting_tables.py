"""Every setting, with its default and its limits, as the models that validate it declare them.

A meaning is written once: in a page's table whose last column is "Meaning", or else as the comment
on the setting's declaration. A setting that has neither links to its group's page.
"""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from geese_swarm.config import Config
from geese_swarm.core.settings import Needs
from geese_swarm.experiments.studies.plan import StudyFile
from geese_swarm.fleet.file import _File as FleetFile
from geese_swarm.safety.profile import Profile
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.tasks import task_class

DOCS = Path(__file__).resolve().parents[1]
Row = tuple[str, str, str, str]

_CELL = re.compile(r"\| *((?:\\.|[^|])*?) *(?=\|)")
_NAME = re.compile(r"`([\w.\[\]]+)")
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
#: The groups of settings that are explained elsewhere than on their section's first page.
_GROUP_PAGES = {
    "blocks": "missions/construction.md",
    "intruders": "missions/defence.md",
    "place_spacing": "missions/patrol.md",
    "swarm": "simulation.md",
    "teams": "teams.md",
    **dict.fromkeys(["lights", "pose", "sensors"], "sensors.md"),
    **dict.fromkeys(["nest", "sources"], "rooms.md"),
}


def sections() -> Iterator[tuple[str, list[Row]]]:
    run = _rows(Config, "", ["geese.md", "settings.md", "teams.md", "simulation.md"], {"task"})
    groups: dict[str, list[Row]] = {}
    for row in run:
        group, dot, _ = row[0].partition(".")
        groups.setdefault(f"{group}`" if dot else "Every run", []).append(row)
    yield from groups.items()
    world = ["rooms.md", "reality.md", "settings.md"]
    yield "Every swarm's world", list(_rows(WorldSettings, "task.", world))
    for title, task, pages in [
        ("Foraging", "foraging", ["foraging.md", *world]),
        (
            "Missions",
            "mission",
            ["missions.md", "sensors.md", "missions/*.md", "foraging.md", *world],
        ),
        ("Boids", "boids", ["boids.md", *world]),
        ("The Santa Fe trail", "santa_fe", ["santa_fe.md", "settings.md"]),
    ]:
        model = task_class(task).Settings
        shared = WorldSettings.model_fields.items()
        same = {name for name, it in shared if repr(model.model_fields.get(name)) == repr(it)}
        yield title, list(_rows(model, "task.", pages, same))
    yield "A fleet file", list(_rows(FleetFile, "", ["fleet.md", "real_senses.md"]))
    yield "A robot's profile", list(_rows(Profile, "", ["robots.md"]))
    yield "A study", list(_rows(StudyFile, "", ["studies.md"], {"groups", "rows"}))


def _rows(
    model: type[BaseModel], prefix: str, pages: list[str], skipped: Any = ()
) -> Iterator[Row]:
    written = {key: it for page in reversed(pages) for key, it in _meanings(page).items()}
    for name, field in model.model_fields.items():
        if name in skipped:
            continue
        path, kinds = prefix + name, list(_types_in(field.annotation))
        inner = [kind for kind in kinds if inspect.isclass(kind) and issubclass(kind, BaseModel)]
        entry = "[]" if list in kinds or tuple in kinds else ".NAME" if dict in kinds else ""
        if entry or not inner:
            keys = [path, *([name] if ".NAME." in path else [])]
            meaning = next((written[key] for key in keys if key in written), _comment(model, name))
            meaning = meaning or _pointer(path, pages)
            needs = [f"*Needs {it.what}.*" for it in field.metadata if isinstance(it, Needs)]
            yield f"`{path}`", _default(field), _takes(field), " ".join([_closed(meaning), *needs])
        if inner:
            yield from _rows(inner[0], f"{path}{entry}.", pages)


def _types_in(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _types_in(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    text = json.dumps(field.get_default(call_default_factory=True), default=str)
    return f"`{re.sub(r'([.][0-9]{4})[0-9]+', lambda long: long[1], text)}`"


def _takes(field: FieldInfo) -> str:
    kinds = list(_types_in(field.annotation))
    if dict in kinds:
        return "a mapping"
    if list in kinds or tuple in kinds:
        return "a list"
    if Literal in kinds:
        options = [field.annotation, *get_args(field.annotation)]
        literal = next(each for each in options if get_origin(each) is Literal)
        return ", ".join(f"`{value}`" for value in get_args(literal))
    bounds = [
        f"{sign}&nbsp;{getattr(limit, key):,}".removesuffix(".0")
        for key, sign in _BOUNDS.items()
        for limit in field.metadata
        if hasattr(limit, key)
    ]
    return ", ".join([next((it for kind, it in _KINDS.items() if kind in kinds), ""), *bounds])


def _closed(text: str) -> str:
    return text and text[0].upper() + text[1:].removesuffix(".") + "."


@cache
def _meanings(pattern: str) -> dict[str, str]:
    """By path. A first column that is headed `task.` gives names within that group."""
    meanings = {}
    for page in sorted(DOCS.glob(pattern)):
        for table in re.findall(r"(?m)(?:^\|.*\n)+", page.read_text()):
            heads, *rows = (_CELL.findall(line) for line in table.splitlines())
            prefix = heads[0].strip("`") if heads[0].endswith(".`") else ""
            for cells in rows if heads[-1] == "Meaning" else ():
                linked = _linked_from_the_top(cells[-1], page.relative_to(DOCS))
                meanings |= {prefix + name: linked for name in _NAME.findall(cells[0]) if linked}
    return meanings


def _pointer(path: str, pages: list[str]) -> str:
    group = re.match(r"\w+", path.removeprefix("task."))[0]
    page = _GROUP_PAGES.get(group, pages[0])
    title = (DOCS / page).read_text().partition("\n")[0].removeprefix("# ")
    return f"See [{title}]({page})"


def _linked_from_the_top(text: str, page: Path) -> str:
    text = text.replace("](#", f"]({page.name}#")
    return text.replace("](", f"]({page.parent}/") if page.parent.name else text


def _comment(model: type[BaseModel], name: str) -> str:
    """A task that declares a setting again, for another default, keeps its base's comment."""
    owners = (it for it in model.__mro__ if name in inspect.get_annotations(it))
    return next(filter(None, (_own_comment(owner, name) for owner in owners)), "")


def _own_comment(owner: type, name: str) -> str:
    """The `#:` lines above the field, or the comment that ends its last line."""
    source = inspect.cleandoc("\n" + inspect.getsource(owner))
    lines, body = source.splitlines(), ast.parse(source).body[0].body
    field = next(it for it in body if isinstance(it, ast.AnnAssign) and it.target.id == name)
    above = (line.strip() for line in reversed(lines[: field.lineno - 1]))
    comments = [line[2:].strip() for line in takewhile(lambda line: line[:2] == "#:", above)]
    after = lines[field.end_lineno - 1].encode()[field.end_col_offset :].decode()
    return " ".join(reversed(comments)) or after.strip(" #")
