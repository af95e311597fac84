"""A swarm's events and its robots' corrections, in a few words each."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.settings import entry_names
from geese_swarm.onboard.calibration.evidence import WALLS
from geese_swarm.reporting.tables import number

_MAX_NAMED, _MAX_NUMBERS = 3, 4


def settings_text(values: Mapping[str, Any]) -> str:
    return ", ".join(_named(name, value) for name, value in values.items())


def _named(path: str, value: Any) -> str:
    if path == WALLS and isinstance(value, list):
        return f"{len(value)} cell{'s' * (len(value) > 1)} of wall"
    return f"{path} {setting_text(value, path)}"


def tick_marks(config: Config) -> list[tuple[int, str]]:
    """Each event's tick, and what it changed."""
    world, marks = config.task.model_dump(mode="json") | config.reality, []
    for event in config.swarm.events:
        changes = [*_changes(world, event.reality)]
        if len(changes) > _MAX_NAMED + 1:
            changes[_MAX_NAMED:] = [f"{len(changes) - _MAX_NAMED} more changes"]
        count = len(event.fail)
        robots = ", ".join(event.fail) if count <= _MAX_NAMED else f"{count} robots"
        failure = f"{robots} fail{'s' * (count == 1)}" * bool(count)
        text = "; ".join(filter(None, [", ".join(changes), failure]))
        marks.append((event.tick, text or "no change"))
        world |= event.reality
    return marks


def _changes(
    before: Mapping[str, Any], after: Mapping[str, Any], prefix: str = ""
) -> Iterator[str]:
    """What differs, by its dotted path. A list's entries go by their names, or are counted."""
    for name, new in after.items():
        old, path = before.get(name), prefix + name
        if new == old or (new is None and isinstance(old, list)):
            continue
        if isinstance(new, Mapping) and isinstance(old, Mapping):
            yield from _changes(old, new, f"{path}.")
        elif (names := entry_names(new)) and names == entry_names(old):
            for key, then, now in zip(names, old or [], new, strict=True):
                yield from _changes(then, now, f"{path}.{key}.")
        elif isinstance(old, list) and any(isinstance(each, Mapping) for each in [*old, *new]):
            added, removed = (sum(x not in b for x in a) for a, b in [(new, old), (old, new)])
            moved = min(added, removed)
            counts = {"changed": moved, "added": added - moved, "removed": removed - moved}
            listed = " and ".join(f"{count} {verb}" for verb, count in counts.items() if count)
            yield f"{path}: {listed or 'in another order'}"
        else:
            yield _named(path, new)


def episode_marks(config: Config) -> list[tuple[float, str]]:
    """On an axis where episode n, from 1, spans n - 0.5 to n + 0.5."""
    ticks = getattr(config.task, "ticks", 1)
    return [(tick / ticks + 0.5, text) for tick, text in tick_marks(config)]


def events_in(config: Config, episode: int) -> list[str]:
    ticks = getattr(config.task, "ticks", 1)
    return [text for tick, text in tick_marks(config) if tick // ticks == episode]


def setting_text(value: Any, path: str = "") -> str:
    if value is None:
        return "nothing" if path.endswith(".takes") else "unlimited"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        shown = [*map(setting_text, value[:_MAX_NUMBERS])] + ["…"] * (len(value) > _MAX_NUMBERS)
        return f"[{', '.join(shown)}]"
    return number(value) if isinstance(value, int | float) else PurePath(str(value)).name[:40]
