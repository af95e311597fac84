"""A swarm's events and its robots' corrections, in a few words each."""

from collections.abc import Mapping
from typing import Any

from geese_swarm.config import Config
from geese_swarm.config.swarm import Event
from geese_swarm.reporting.tables import number

_MOST_NAMED = 3


def settings_text(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {_shown(value)}" for name, value in values.items())


def event_text(event: Event) -> str:
    robots = (
        ", ".join(event.fail) if len(event.fail) <= _MOST_NAMED else f"{len(event.fail)} robots"
    )
    failure = f"{robots} fail{'s' * (len(event.fail) == 1)}" * bool(event.fail)
    return "; ".join(filter(None, [settings_text(event.reality), failure]))


def tick_marks(config: Config) -> list[tuple[float, str]]:
    return [(event.tick, event_text(event)) for event in config.swarm.events]


def episode_marks(config: Config) -> list[tuple[float, str]]:
    """On an axis where episode n, from 1, spans n - 0.5 to n + 0.5."""
    ticks = getattr(config.task, "ticks", 1)
    return [(tick / ticks + 0.5, text) for tick, text in tick_marks(config)]


def events_in(config: Config, episode: int) -> list[str]:
    ticks = getattr(config.task, "ticks", 1)
    return [event_text(event) for event in config.swarm.events if event.tick // ticks == episode]


def _shown(value: Any) -> str:
    if value is None:
        return "unlimited"
    return number(value) if isinstance(value, int | float) else str(value)[-40:]
