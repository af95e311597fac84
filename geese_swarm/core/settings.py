"""Typed settings, and the one reader of the YAML files and values that users type."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import read_text

MAX_YAML_VALUES = 100_000
_EXPONENT = re.compile(r"\d+(\.\d+)?[eE]\+?\d\d?")

Validated = TypeVar("Validated", bound=BaseModel)


class SettingError(UserError):
    """A fault in the setting at `path`. A validator gives the path from its own group."""

    def __init__(self, path: tuple[str | int, ...], reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.reason}" if self.path else self.reason


@dataclass(frozen=True)
class Needs:
    """Marks a setting that counts only under a condition: `Annotated[float, Needs(...)]`.

    `holds` is given the whole config. Where it is false, a change is refused, naming `what`.
    """

    what: str
    holds: Callable[[Any], object]


class Settings(BaseModel):
    """The base of every group of settings: frozen, finite, and strict about names."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid", defer_build=True)

    def value_at(self, path: str) -> Any:
        """The value at a dotted path, or None if there is none."""
        value: Any = self
        for name in path.split("."):
            if isinstance(value, tuple):  # an entry goes by its name, or by its number
                names = {getattr(each, "name", None): each for each in value}
                value = (names | {str(at): each for at, each in enumerate(value)}).get(name)
            else:
                value = getattr(value, name, None)
        return list(value) if isinstance(value, tuple) else value

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if given is None:  # a heading with nothing under it
            return {}
        if not isinstance(given, Mapping):
            return given
        values = dict(given)
        for name, value in given.items():
            if name not in cls.model_fields:
                raise ValueError(unknown("setting", str(name), cls.model_fields))
            counts = cls.model_fields[name].annotation in (int, int | None)
            if counts and isinstance(value, str) and _EXPONENT.fullmatch(value):
                values[name] = float(value)
        return values


def validate(model: type[Validated], values: Any, source: object) -> Validated:
    """Build `model`, or say which setting of `source` is wrong and why."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise UserError(f"{source}: {explain(error)}") from None


def explain(error: ValidationError) -> SettingError:
    """The first fault."""
    fault = error.errors()[0]
    if isinstance(inner := fault.get("ctx", {}).get("error"), SettingError):
        return SettingError((*fault["loc"], *inner.path), inner.reason)
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if fault["type"] == "model_type":
        reason = "should be a group of settings"
    if fault["type"] not in ("value_error", "missing", "json_invalid"):
        reason += f", not {repr(fault['input'])[:60]}"
    return SettingError(fault["loc"], reason)


def read_yaml(path: Path) -> dict[str, Any]:
    """A YAML file of settings. See `parse_yaml`."""
    values = parse_yaml(read_text(path), path)
    if not isinstance(values, dict):
        raise UserError(f"{path}: expected lines of the form 'name: value'")
    return values


def parse_yaml(text: str, source: object) -> Any:
    """YAML with every scalar but null left as text, so that each setting's type decides.

    YAML's own guesses turn a robot called `no` into False and the seed `010` into 8.
    """
    budget = iter(range(MAX_YAML_VALUES))  # aliases can make a small file huge

    def plain(node: yaml.Node) -> Any:
        if next(budget, None) is None:
            raise UserError(f"{source}: more than {MAX_YAML_VALUES:,} values")
        if node.tag.startswith("!"):
            raise refusal(node, f"{node.tag!r} is a YAML tag; put the value in quotes")
        if isinstance(node, yaml.SequenceNode):
            return [plain(item) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node.tag.endswith(":null") else node.value
        values: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if key.tag.endswith(":merge"):
                for group in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(group, yaml.MappingNode):
                        raise refusal(key, "'<<' takes a group of settings, or a list of groups")
                    inherited = plain(group) | inherited  # the first wins
            elif str(key.value) in values:
                raise refusal(key, f"{key.value!r} is given twice")
            else:
                values[str(key.value)] = plain(value)
        return inherited | values

    def refusal(node: yaml.Node, reason: str) -> UserError:
        return UserError(f"{source}:{node.start_mark.line + 1}: {reason}")

    try:
        root = yaml.compose(_spaced(text), yaml.SafeLoader)
        return None if root is None else plain(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{source}:{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None


def with_yaml_value(text: str, key: str, value: str) -> str:
    """Valid YAML with another value for a key at its top. The rest keeps its lines and comments."""
    text = _spaced(text)
    for name, old in cast(yaml.Node, yaml.compose(text, yaml.SafeLoader)).value:
        if name.value == key:
            return text[: old.start_mark.index] + value + text[old.end_mark.index :]
    return f"{text}\n{key}: {value}\n"  # it came by a merge


def line_of(path: tuple[str | int, ...], text: str) -> int | None:
    """The line on which valid YAML gives the setting at this path, if it does."""
    node = start = yaml.compose(_spaced(text), yaml.SafeLoader)
    for part in path:
        if isinstance(node, yaml.MappingNode):
            start, node = next((pair for pair in node.value if pair[0].value == part), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            start = node = node.value[part] if part < len(node.value) else node  # one too short
        else:
            return None
    return start.start_mark.line + 1 if start else None


def _spaced(text: str) -> str:
    return text.expandtabs().replace("\N{NO-BREAK SPACE}", " ")


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, group by group, and in a list entry by entry."""
    result = dict(base)
    for name, value in changes.items():
        if isinstance(result.get(name), Mapping) and isinstance(value, Mapping | None):
            value = merged(result[name], value or {})
        elif isinstance(value, Mapping) and isinstance(result.get(name), list | tuple):
            value = _merged_list(name, result[name], value)
        result[name] = value
    return result


def _merged_list(path: str, entries: Sequence[Any], changes: Mapping[str, Any]) -> Any:
    """Entries go by their names or their numbers, and `added` lists further ones."""
    names, numbers = entry_names(entries), list(map(str, range(len(entries))))
    known = {*names, *numbers} | ({"added"} if isinstance(changes.get("added"), list) else set())
    for missing in changes.keys() - known:
        if not names:
            return changes  # for validation to refuse
        raise UserError(f"{path}: {unknown('name', missing, set(names))}")
    entries = list(entries)
    for at, key in [*enumerate(names), *enumerate(numbers)]:
        if key in changes:
            entries[at] = merged({key: entries[at]}, {key: changes[key]})[key]
    return entries + ([] if "added" in names else changes.get("added", []))


def entry_names(entries: Any) -> list[str]:
    """Of a list in which each entry has a `name`, as a mission's zones do. Otherwise none."""
    if not isinstance(entries, list | tuple):
        return []
    names = [str(each["name"]) for each in entries if isinstance(each, Mapping) and "name" in each]
    return names if len(names) == len(entries) else []


def flattened(values: Any, prefix: str = "", keep_empty: bool = False) -> Any:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`. What is no mapping is left for validation to refuse."""
    if not isinstance(values, Mapping):
        return {} if values is None else values
    flat: dict[str, Any] = {}
    for name, value in values.items():
        path = f"{prefix}{name}"
        is_group = isinstance(value, Mapping) and (value or not keep_empty)
        flat |= flattened(value, f"{path}.", keep_empty) if is_group else {path: value}
    return flat


def nested(path: str, value: Any) -> dict[str, Any]:
    """`nested("a.b", 1)` is `{"a": {"b": 1}}`."""
    name, _, rest = path.partition(".")
    return {name: nested(rest, value) if rest else value}
